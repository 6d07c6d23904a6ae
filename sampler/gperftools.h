/* sampler/gperftools.h: replaces gperftools' CPU profiler. Its functions are in
 * wrap/gperftools.c, and docs/api.md says how each behaves. */
#pragma once

/* Once the sampler has started: acts on CPUPROFILE and CPUPROFILESIGNAL, and hides them from the
 * real library's constructor. */
void gperftools_begin(void);
void gperftools_after_fork(void);
void gperftools_reveal_variables(void); /* When the libraries' constructors have run. */
