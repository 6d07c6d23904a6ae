/* sampler/process.h: the sampler's life in one process, from start through fork to exit. */
#pragma once
#include "sampler/sys/process_state.h"

/* Does nothing after the first time, or before libc is ready. Keeps errno, as do the others. */
void process_start(void);
void process_after_fork_in_child(void);
void process_announce_child(void);
void process_exit(void);
