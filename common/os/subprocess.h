/* common/os/subprocess.h: work that may block or crash, or that root should not do, in a child
 * process.
 */
#pragma once
#include "common/os/user.h"

struct subprocess;

/* Runs in the child. `output` is an empty file in memory. */
typedef bool subprocess_work(void *context, int output, struct error *err);
/* `failure` is NULL if the work succeeded. `output` is lent, and rewound; -1 if there is none. */
typedef void subprocess_done(void *context, int output, const char *failure);

struct subprocess_order {
	struct user user;
	subprocess_work *work;
	subprocess_done *on_done;
	void *context;
	const int *fds; /* What the child needs besides stderr and `output`; it closes the rest. */
	size_t fd_count;
	bool gives_way; /* To other work, on a busy machine. */
};

/* Calls on_done once, from the event loop and never from within this call. */
struct subprocess *subprocess_start(const struct subprocess_order *order);
/* A child that has become another user may have been stopped by them. */
void subprocess_resume(const struct subprocess *subprocess);
/* Kills the child. on_done is not called. */
void subprocess_cancel(struct subprocess *subprocess);
