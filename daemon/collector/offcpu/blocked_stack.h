/* daemon/collector/offcpu/blocked_stack.h: the stack of a thread that is blocked, and may wake at
 * any moment. */
#pragma once
#include "daemon/collector/client.h"

enum sighting {
	SIGHTING_RUNNING,
	SIGHTING_ASLEEP,
	SIGHTING_WOKE, /* It was blocked, but ran again before its stack had been read. */
	SIGHTING_GONE,
};

/* Where the thread was blocked, this puts the sleep first in its `seen.sleeps`. `schedule` must
 * have just been read, and is brought up to date. */
enum sighting sleep_read(struct thread *thread, struct schedule *schedule);
