/* sampler/wrap/wrap.h: what the wrappers of libc's functions share with the wrapper of syscall().
 */
#pragma once
#include "sampler/sys/libc.h"

#include <errno.h>

#define ALIAS_OF(name) EXPORT __attribute__((alias(#name)))

/* Turns a kernel_call() result into libc's form. */
static inline long with_errno(long result)
{
	if (result >= 0)
		return result;
	errno = (int)-result;
	return -1;
}

/* Each takes and returns what the system call of its name does, with failures as negated errnos. */
long raw_sigaction(const long arguments[6]);
long raw_sigprocmask(const long arguments[6]);
long raw_mlockall(const long arguments[6]);

long wrap_system_call(long number, const long arguments[6]); /* Fails as libc does. */

/* Does what fork()'s handlers would, given the result of a fork that runs none. Returns it. */
long follow_fork(long child);

/* What exec_prepare() changed. */
struct exec_state {
	bool own, blocked, ignored;
};

struct exec_state exec_prepare(void);
int exec_failed(struct exec_state state); /* Keeps errno, and returns -1. */
