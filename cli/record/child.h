/* cli/record/child.h: running a command as if `sleepy` were not in between. */
#pragma once
#include "common/error.h"
#include "common/protocol/process_tree.h"

#include <sys/types.h>

struct child {
	pid_t pid;
	int control; /* Carries the word to go, and back the reason if exec fails. */
	int signals; /* A signalfd for those that are passed on. */
	bool has_ended;
	int wait_status;
};

enum {
	CHILD_IS_WATCHED = 1,	    /* It will be sampled from outside. */
	CHILD_WRITES_TO_STDERR = 2, /* Standard output is taken. */
};

/* Forks. The child waits for child_release(), since the collector needs its id first. */
MUST_CHECK bool child_create(char **command, unsigned flags, struct child *child,
			     struct error *err);
/* Lets it run, with this `NAME=value` added to its environment. Returns exec's errno, or 0. */
int child_release(struct child *child, const char assignment[TREE_TEXT_SIZE]);
void child_abandon(struct child *child); /* Instead of that. */

/* Passes signals on until the child ends, or `fd` is readable; that may be -1. */
void child_wait(struct child *child, int fd);

/* Returns the child's exit status, or dies of the signal that killed it. */
int child_pass_on_status(const struct child *child);
