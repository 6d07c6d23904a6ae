/* daemon/collector/waits/libc_functions.h: which of libc's functions a thread waits in. An arena's
 * lock looks just like a mutex, and a frame's name comes too late, so this reads libc's exports. */
#pragma once
#include "daemon/collector/code/stack.h"

enum libc_function {
	LIBC_NONE, /* The thread is not in libc, or its stack is too short to tell. */
	LIBC_INNER,
	LIBC_MUTEX,
	LIBC_RWLOCK,
	LIBC_CONDITION,
	LIBC_BARRIER,
	LIBC_MALLOC,
	LIBC_SYSCALL,
};

enum libc_function libc_function_of(const struct stack *stack);
