/* sampler/gperftools.h: replaces gperftools' CPU profiler. docs/reference/api.md says how each of
 * its functions behaves. */
#pragma once
#include "common/protocol/wire.h"

#include <stdbool.h>
#include <time.h>

struct profiler_options {
	int (*filter_in_thread)(void *argument);
	void *argument;
};

struct profiler_state {
	int enabled;
	time_t start_time;
	char profile_name[1024];
	int samples_gathered;
};

/* For a process that reports to a private collector. Each keeps errno. */
bool gperftools_start(const char *path, const struct profiler_options *options);
void gperftools_write(enum wire_span_action action);
void gperftools_get_state(struct profiler_state *out); /* Leaves `out` alone while idle. */

/* Once the sampler has started: acts on CPUPROFILE and CPUPROFILESIGNAL, and hides them from the
 * real library's constructor. */
void gperftools_begin(void);
void gperftools_after_fork(void);
void gperftools_reveal_variables(void); /* When the libraries' constructors have run. */
