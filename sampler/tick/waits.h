/* sampler/tick/waits.h: answers what the collector asks about waits; see
 * common/protocol/wait_marks.h. Safe in signal context, and leaves errno alone. */
#pragma once
#include "sampler/thread/thread.h"

/* If not, the next two would do nothing. */
static inline bool waits_may_be_marked(uint64_t address)
{
	const _Atomic uint8_t *hints =
		atomic_load_explicit(&connection_hints, memory_order_relaxed);
	return atomic_load_explicit(&hints[mark_hint(address)], memory_order_relaxed);
}

/* The calling thread is about to wake those who sleep within these bytes, which span two cache
 * lines at most. */
void waits_note_wake(uint64_t address, uint64_t size);
void waits_note_futex_wake(uint64_t address); /* The same for a bare futex, which may be a lock. */

void waits_note_locks(const struct thread *thread,
		      struct connection *connection); /* After its sample. */
