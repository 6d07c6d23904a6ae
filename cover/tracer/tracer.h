/* cover/tracer/tracer.h: follows a tree of processes with ptrace, and notes which breakpoints they
 * reach. It never waits for any one thread. */
#pragma once
#include "cover/tracer/tracee.h"

/* Starts zeroed, but for the shelf's choice and findings. */
struct tracer {
	struct shelf shelf;
	struct tracee *tracees;
	pid_t root;
	bool root_has_started, root_has_ended;
	unsigned held_count; /* Tracees that wait for their parent's word, or for another's release.
			      */
};

/* `pid` has one thread, and has yet to exec the command. */
MUST_CHECK bool tracer_seize(struct tracer *tracer, pid_t pid, struct error *err);
/* Takes what waitpid() reported. */
void tracer_handle(struct tracer *tracer, pid_t tid, int status);
/* Removes all breakpoints. Each tracee is let go at its next stop. */
void tracer_release_all(struct tracer *tracer);
