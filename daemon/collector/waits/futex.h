/* daemon/collector/waits/futex.h: what a wait on a futex is for, by glibc's layouts. */
#pragma once
#include "daemon/collector/target/thread.h"

struct mark futex_mark(const struct waiting_call *call);
/* Fills in the wait's object and lock, and its waker if that is certain. */
void futex_describe(const struct thread *thread, const struct waiting_call *call,
		    const struct stack *stack, struct wait *wait);
