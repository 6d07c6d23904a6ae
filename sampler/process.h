/* sampler/process.h: the sampler's life in one process, from start through fork to exit. */
#pragma once
#include "sampler/sys/kernel.h"

#include <sys/types.h>

struct process {
	pid_t pid;     /* 0 unless the sampler has started. */
	bool sampling; /* False also in a member of a tree that SLEEPY_PROGRAMS leaves out. */
};

extern struct process process;

/* False in a child that shares our memory, as after vfork, or that was made behind libc's back.
 * Such a child has no ticks, and must not change our state. Safe in signal context. */
static inline bool in_own_process(void)
{
	long pid = process.pid ? kernel_pid() : 0;
	return process.pid && (pid == process.pid || pid < 0);
}

/* Does nothing after the first time, or before libc is ready. Keeps errno, as do the others. */
void process_start(void);
void process_after_fork_in_child(void);
void process_announce_child(void);
void process_exit(void);
