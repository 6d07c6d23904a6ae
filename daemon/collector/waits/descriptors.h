/* daemon/collector/waits/descriptors.h: what a wait on descriptors is for, and who can end it. */
#pragma once
#include "daemon/collector/target/thread.h"

/* Reads a set from the thread's memory, which is soon overwritten once it wakes. */
void descriptors_notice(struct thread *thread, const struct waiting_call *call);
/* Fills in the wait's object, its waker, and its mark if a signal may end it. Does nothing if the
 * call takes no descriptor. */
void descriptors_describe(const struct thread *thread, const struct waiting_call *call,
			  struct wait *wait, int64_t now_ns);
