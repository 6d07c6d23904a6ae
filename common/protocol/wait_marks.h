/* common/protocol/wait_marks.h: what the collector asks of a sampler about waits, in the memory
 * that they share.
 *
 * Nothing outside a program shows who wakes a sleeper. So the collector marks the address at which
 * it has seen one, and a thread that is about to wake that address takes the mark and says so.
 * Records then follow samples, not wake-ups. Safe in signal context. */
#pragma once
#include "common/numbers.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	MARK_LINE_SHIFT = 6,
	MARK_SET_BITS = 8,
	MARK_WAYS = 4,
	WATCHED_LOCKS = 8,
	MARK_HINTS = 4096
};

/* What a lock's word holds while a thread has the lock. */
enum lock_test {
	LOCK_TEST_TID,	     /* That thread's id. */
	LOCK_TEST_SELF,	     /* The low half of its pthread_self(). */
	LOCK_TEST_CONTENDED, /* FUTEX_CONTENDED, whoever it is. */
	LOCK_TEST_EMPTY,     /* 0, whoever it is: a semaphore that serves as a lock. */
};
enum { FUTEX_CONTENDED = 2 };

static inline bool lock_names_owner(enum lock_test test)
{
	return test <= LOCK_TEST_SELF;
}

/* For one that names none. */
static inline uint32_t lock_value_when_held(enum lock_test test)
{
	return test == LOCK_TEST_CONTENDED ? FUTEX_CONTENDED : 0;
}

/* One that threads have lately waited for. A sample of its holder tells where it is held. */
struct watched_lock {
	_Atomic uint64_t word; /* Its address; 0 in a free place. */
	/* If it names no owner: those who were sampled while it was contended, by asker_bit(). The
	 * next thread to wake it has held it until then. */
	_Atomic uint64_t askers;
	_Atomic uint32_t test;
};

struct wait_marks {
	struct watched_lock locks[WATCHED_LOCKS];
	/* By mark_hint(): 0 if no object that starts there has a mark or is watched. It is all that
	 * most wakers look at. */
	_Atomic uint8_t hints[MARK_HINTS];
	_Atomic uint64_t sets[1 << MARK_SET_BITS][MARK_WAYS];
};

static inline uint64_t asker_bit(uint32_t tid)
{
	return UINT64_C(1) << tid % 64;
}

/* Stands for an address where a process waits for a signal. */
static inline uint64_t mark_of_signal(uint32_t pid)
{
	return UINT64_C(1) << 62 | (uint64_t)pid << MARK_LINE_SHIFT;
}

static inline uint32_t mark_hint(uint64_t address)
{
	return (address >> MARK_LINE_SHIFT) % MARK_HINTS;
}

/* By cache line, as a waker knows the object and a sleeper only a word within it. */
static inline _Atomic uint64_t *marks_near(struct wait_marks *marks, uint64_t address)
{
	return marks->sets[(address >> MARK_LINE_SHIFT) * UINT64_C(0x9e3779b97f4a7c15) >>
			   (64 - MARK_SET_BITS)];
}
