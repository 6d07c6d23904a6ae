/* cover/session.h: covers a command from a process of its own, which also writes the tracefile.
 * A program that is full of breakpoints dies without its tracer, so that process is in no
 * terminal's session, and outlives the caller for as long as anything is traced. */
#pragma once
#include "cover/plan/findings.h"
#include "cover/plan/scope.h"

#include <sys/types.h>

struct session_output {
	const char *path;
	const struct counts *earlier; /* Runs to merge with this one. */
	bool appends;		      /* Whether what the file holds by then is merged too. */
};

struct session {
	pid_t tracer;
	int socket;
};

/* The tracer is a child of the caller. */
MUST_CHECK bool session_start(const struct scope *scope, struct session_output output,
			      struct session *session, struct error *err);
/* `pid` has yet to exec the command. */
MUST_CHECK bool session_follow(struct session *session, pid_t pid, struct error *err);
/* Once the command has ended. The counts are those of the file. Notes are there even after a
 * failure.
 */
MUST_CHECK bool session_finish(struct session *session, struct findings *findings,
			       struct error *err);
