/* daemon/collector/offcpu/blocked_stack.h: the stack of a thread that is blocked, and may wake at
 * any moment. */
#pragma once
#include "daemon/collector/target/thread.h"

enum poll_result {
	POLL_RUNNING,
	POLL_ASLEEP,
	POLL_WOKE, /* It was blocked, but ran again before its stack had been read. */
	POLL_GONE,
};

/* Where the thread was blocked, this puts the sleep first in its `polled.sleeps`. `schedule` must
 * have just been read, and is brought up to date. */
enum poll_result sleep_read(struct thread *thread, struct schedule *schedule);
