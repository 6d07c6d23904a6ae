#include "daemon/collector/waits/futex.h"

#include "daemon/collector/waits/libc_functions.h"
#include "daemon/collector/waits/marks.h"

#include <inttypes.h>
#include <linux/futex.h>
#include <stdio.h>

enum { MUTEX_OWNER = 8, STDIO_OWNER = 8, RWLOCK_WRITER = 24, CONTROL_BLOCK_SIZE = 2304 };

struct futex {
	uint64_t address;
	uint32_t operation, expected;
	bool is_private;
};

static struct futex futex_of(const struct waiting_call *call)
{
	return (struct futex){ call->arguments[0], call->arguments[1] & FUTEX_CMD_MASK,
			       call->arguments[2], call->arguments[1] & FUTEX_PRIVATE_FLAG };
}

struct mark futex_mark(const struct waiting_call *call)
{
	return (struct mark){ futex_of(call).address, !futex_of(call).is_private };
}

static void set_object(const struct thread *thread, struct wait *wait, enum wait_kind kind,
		       uint64_t address)
{
	char text[sizeof "0xffffffffffffffff"];
	snprintf(text, sizeof text, "0x%" PRIx64, address);
	wait->tags.awaited = wait_object_of(
		kind, false, text, address_space_variable(&thread->process->space, address));
}

/* Up to glibc 2.42 it expects the thread's id, which may be yet to announce itself. It always
 * sleeps in that thread's control block. Returns the id, or 0. */
static uint32_t find_joined(const struct thread *thread, struct futex futex, bool is_in_libc)
{
	enum { HIGHEST_STATE = 3 };
	if (futex.is_private || futex.operation == FUTEX_LOCK_PI ||
	    futex.expected >= WAKER_PROCESS || futex.expected == thread->tid)
		return 0;
	if (thread_find(thread->process, futex.expected) ||
	    (is_in_libc && futex.expected > HIGHEST_STATE))
		return futex.expected;
	for (const struct thread *other = thread->process->threads; other; other = other->hh.next)
		if (other != thread && futex.address - other->stack_top < CONTROL_BLOCK_SIZE)
			return other->tid;
	return 0;
}

/* Readers sleep at its first or third word, and writers at its third or fourth. */
static uint64_t rwlock_around(struct futex futex)
{
	enum { HIGHEST_PHASE = 3 };
	if (futex.address % sizeof(uint64_t))
		return futex.address - 3 * sizeof(uint32_t);
	return futex.address - (futex.expected <= HIGHEST_PHASE ? 2 * sizeof(uint32_t) : 0);
}

/* Where there are no exports to go by, as in a static program. */
static bool looks_like_mutex(const struct thread *thread, struct futex futex)
{
	enum { KINDS = 1024 };
	struct {
		uint32_t state, count, owner, users, kind;
	} mutex;
	return process_read(thread->process, futex.address, &mutex, sizeof mutex) &&
	       mutex.owner != thread->tid && thread_find(thread->process, mutex.owner) &&
	       mutex.users && mutex.kind < KINDS;
}

static bool is_for_mutex(const struct thread *thread, struct futex futex,
			 enum libc_function function)
{
	bool is_plain = futex.operation == FUTEX_WAIT && futex.expected == FUTEX_CONTENDED;
	/* The robust, inheriting and timed ones go on in functions that have no name. */
	bool is_special =
		futex.operation == FUTEX_LOCK_PI || futex.expected & FUTEX_WAITERS ||
		(futex.operation == FUTEX_WAIT_BITSET && futex.expected == FUTEX_CONTENDED);
	return function == LIBC_MUTEX || (function == LIBC_INNER && is_special) ||
	       (function == LIBC_CONDITION && (is_plain || futex.operation == FUTEX_LOCK_PI)) ||
	       (function == LIBC_NONE && is_plain && looks_like_mutex(thread, futex));
}

static void describe_lock(const struct thread *thread, struct wait *wait, enum wait_kind kind,
			  uint64_t address, struct lock_word word)
{
	set_object(thread, wait, kind, address);
	wait->lock = word;
	if (kind == WAIT_MUTEX) /* No wrapper sees these being released. */
		wait->mark.address = 0;
}

void futex_describe(const struct thread *thread, const struct waiting_call *call,
		    const struct stack *stack, struct wait *wait)
{
	struct futex futex = futex_of(call);
	uint64_t address = futex.address;
	enum libc_function function = libc_function_of(stack);
	bool is_inner = function == LIBC_INNER, is_contended = futex.expected == FUTEX_CONTENDED;
	uint32_t joined =
		is_inner || function == LIBC_NONE ? find_joined(thread, futex, is_inner) : 0;
	if (joined) {
		wait->tags.awaited = wait_object_of(WAIT_JOIN, false, "", NULL);
		wait->waker = thread_label(thread->process, joined) % WAKER_PROCESS;
		wait->mark.address = 0;
	} else if (is_for_mutex(thread, futex, function)) {
		describe_lock(thread, wait, WAIT_MUTEX, address,
			      (struct lock_word){ address + MUTEX_OWNER, LOCK_TEST_TID });
	} else if (function == LIBC_RWLOCK) {
		address = rwlock_around(futex);
		describe_lock(thread, wait, WAIT_RWLOCK, address,
			      (struct lock_word){ address + RWLOCK_WRITER, LOCK_TEST_TID });
	} else if (function == LIBC_MALLOC) {
		describe_lock(thread, wait, WAIT_MUTEX, address, (struct lock_word){ 0 });
	} else if (is_inner && is_contended && futex.operation == FUTEX_WAIT) {
		/* Of libc's own locks, only a stream's has a thread's address there. */
		describe_lock(thread, wait, WAIT_MUTEX, address,
			      (struct lock_word){ address + STDIO_OWNER, LOCK_TEST_SELF });
	} else if (function == LIBC_CONDITION) { /* It takes turns between two words. */
		set_object(thread, wait, WAIT_CONDITION, align_down(address, sizeof(uint64_t)));
	} else if (function == LIBC_BARRIER) {
		set_object(thread, wait, WAIT_BARRIER, align_down(address, sizeof(uint64_t)));
	} else if (is_inner && !futex.expected && futex.operation == FUTEX_WAIT_BITSET) {
		set_object(thread, wait, WAIT_SEMAPHORE, address);
		if (marks_is_woken_by_sleepers(thread->process, wait->mark))
			wait->lock = (struct lock_word){ address, LOCK_TEST_EMPTY };
	} else {
		set_object(thread, wait, WAIT_FUTEX, address);
		if (function == LIBC_SYSCALL && is_contended)
			wait->lock = (struct lock_word){ address, LOCK_TEST_CONTENDED };
	}
}
