/* cover/tracer/spin_wait.h: waits a little for the next stop, without sleeping. Breakpoints come in
 * bursts, and waking the tracer costs more than serving one. */
#pragma once
#include <sys/types.h>

/* Starts zeroed. */
struct spin_wait {
	unsigned pause_length, pause_left; /* In calls that do not wait at all. */
};

/* As waitpid() with WNOHANG, for any traced thread. */
pid_t spin_wait_for_stop(struct spin_wait *spin_wait, int *status);
