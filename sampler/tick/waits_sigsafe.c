#include "sampler/tick/waits.h"

#include "sampler/sys/process_state.h"

#include <linux/futex.h>

static void tell(struct connection *connection, enum wire_type type, uint64_t address)
{
	struct wire_wake record = {
		.header = { .size = sizeof record, .type = type },
		.address = address,
		.time_ns = type == WIRE_WAKE ? kernel_clock_ns(CLOCK_MONOTONIC) : 0,
		.tid = current_thread ? current_thread->tid : (uint32_t)kernel_tid(),
	};
	connection_send(connection, &record.header);
}

static inline _Atomic uint64_t *find_in(_Atomic uint64_t *set, uint64_t address, uint64_t size)
{
	for (int way = 0; way < MARK_WAYS; way++)
		if (atomic_load_explicit(&set[way], memory_order_relaxed) - address < size)
			return &set[way];
	return NULL;
}

static inline _Atomic uint64_t *find_mark(const struct connection *connection, uint64_t address,
					  uint64_t size)
{
	struct ring_control *control = connection ? connection->ring.control : NULL;
	if (!control || !address)
		return NULL;
	_Atomic uint64_t *mark = find_in(marks_near(&control->marks, address), address, size);
	uint64_t last = address + size - 1;
	return mark || !((address ^ last) >> MARK_LINE_SHIFT)
		       ? mark
		       : find_in(marks_near(&control->marks, last), address, size);
}

/* An object may have a mark on each of its words. */
void waits_note_wake(uint64_t address, uint64_t size)
{
	struct connection *connection = connection_current();
	_Atomic uint64_t *mark;
	for (int i = 0;
	     i < MARK_WAYS && (mark = find_mark(connection, address, size)) && in_own_process();
	     i++) {
		uint64_t taken = atomic_exchange(mark, 0);
		if (taken - address < size)
			tell(connection, WIRE_WAKE, taken);
	}
}

void waits_note_futex_wake(uint64_t address)
{
	struct connection *connection = connection_current();
	struct ring_control *control = connection ? connection->ring.control : NULL;
	if (!waits_may_be_marked(address))
		return;
	for (int i = 0; control && control->has_locks && i < WATCHED_LOCKS; i++) {
		struct watched_lock *lock = &control->marks.locks[i];
		if (lock->word == address && lock->askers && current_thread &&
		    atomic_exchange(&lock->askers, 0) & asker_bit(current_thread->tid) &&
		    in_own_process())
			tell(connection, WIRE_HELD, address);
	}
	waits_note_wake(address, sizeof(uint32_t));
}

/* The lock may have been unmapped, so the kernel compares. It wakes and moves nobody. */
static bool word_is(uint64_t address, uint32_t value)
{
	return kernel_call(futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, address, value) == 0;
}

void waits_note_locks(const struct thread *thread, struct connection *connection)
{
	for (int i = 0; i < WATCHED_LOCKS; i++) {
		struct watched_lock *lock = &connection->ring.control->marks.locks[i];
		uint64_t word = lock->word;
		uint32_t test = lock->test;
		if (!word ||
		    !word_is(word, test == LOCK_TEST_TID ? thread->tid
				   : test == LOCK_TEST_SELF
					   ? (uint32_t)(uintptr_t)__builtin_thread_pointer()
					   : lock_value_when_held(test)))
			continue;
		if (!lock_names_owner(test))
			atomic_fetch_or(&lock->askers, asker_bit(thread->tid));
		else
			tell(connection, WIRE_HELD, word);
	}
}
