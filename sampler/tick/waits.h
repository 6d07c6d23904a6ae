/* sampler/tick/waits.h: answers what the collector asks about waits; see
 * common/protocol/wait_marks.h. Safe in signal context, and leaves errno alone. */
#pragma once
#include "sampler/thread/thread.h"

/* The calling thread is about to wake those who sleep within these bytes, which span two cache
 * lines at most. */
void waits_note_wake(uint64_t address, uint64_t size);
bool waits_is_marked(uint64_t address, uint64_t size);
void waits_note_futex_wake(uint64_t address); /* The same for a bare futex, which may be a lock. */

void waits_note_locks(const struct thread *thread,
		      struct connection *connection); /* After its sample. */
