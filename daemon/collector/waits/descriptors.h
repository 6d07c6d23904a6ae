/* daemon/collector/waits/descriptors.h: what a wait on descriptors is for, and who can end it. */
#pragma once
#include "daemon/collector/target/thread.h"

/* Fills in the wait's object, its waker, and its mark if a signal may end it. Does nothing if the
 * call takes no descriptor. */
void descriptors_describe(const struct thread *thread, const struct waiting_call *call,
			  struct wait *wait, int64_t now_ns);
