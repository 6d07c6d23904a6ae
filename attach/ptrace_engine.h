/* attach/ptrace_engine.h: stopping a running thread for a moment, with ptrace, so that it cannot
 * tell.
 *
 * A thread is traced only from the request to the release. A signal that comes meanwhile is passed
 * on. A system call that the stop has cut short is made to go on: one that would fail with EINTR is
 * restarted, and a transfer is followed to its end before the thread counts as stopped. The caller
 * must have no children, and keep SIGCHLD blocked. stops_next() may have work when that comes, and
 * after a request. */
#pragma once
#include "attach/snapshot.h"

bool stops_are_allowed(void);

bool stop_request(int pid, int tid); /* False if it has gone, or has a tracer. */
bool stop_is_pending(int tid);
/* Whether a thread is still traced. Ending the caller then could disturb it. */
bool stops_are_pending(void);

struct stopped_thread {
	int pid, tid;
	struct snapshot snapshot; /* Without its stack. */
	int trap_count;		  /* Each shows as a voluntary context switch. */
	int signal;		  /* Private. */
};

/* Never waits. Each thread that it returns must be released before the next call. */
bool stops_next(struct stopped_thread *out);
void stop_release(const struct stopped_thread *thread);
