#include "daemon/collector/waits/locks.h"

#include "common/protocol/ring.h"
#include "daemon/collector/waits/marks.h"

/* A lock keeps its place against newcomers for so long, or none would be watched for long. */
#define TENURE_NS (200 * MILLISECOND_NS)

/* glibc puts a thread's control block at the top of its stack, and the first thread's elsewhere. */
static uint32_t thread_with_self(const struct process *process, uint64_t self)
{
	enum { SELF_OFFSET = 16 };
	for (const struct thread *thread = process->threads; thread; thread = thread->hh.next)
		if (thread->stack_top == self)
			return thread->tid;
	uint64_t found;
	return process->control &&
			       process_read(process, self + SELF_OFFSET, &found, sizeof found) &&
			       found == self
		       ? process->own_pid
		       : 0;
}

static uint32_t read_tid(const struct process *process, struct lock_word word)
{
	uint64_t value = 0;
	if (!word.address || !lock_names_owner(word.test) ||
	    !process_read(process, word.address, &value,
			  word.test == LOCK_TEST_SELF ? sizeof value : sizeof(uint32_t)) ||
	    !value)
		return 0;
	if (word.test == LOCK_TEST_SELF)
		return thread_with_self(process, value);
	return value < WAKER_PROCESS ? value : 0;
}

uint32_t locks_read_owner(const struct process *process, struct lock_word word)
{
	uint32_t tid = read_tid(process, word);
	return tid ? thread_label(process, tid) : 0;
}

static void put_lock(struct process *process, size_t place, struct contended_lock lock)
{
	wait_object_hold(lock.object);
	wait_object_release(process->locks[place].object);
	process->locks[place] = lock;
	struct watched_lock *shared = &process->control->marks.locks[place];
	shared->word = shared->askers = 0;
	shared->test = lock.word.test;
	shared->word = lock.word.address;
	marks_hint(process, lock.word.address);
	bool has_locks = false;
	for (size_t i = 0; i < WATCHED_LOCKS; i++)
		has_locks |= process->locks[i].object != NULL;
	process->control->has_locks = has_locks;
}

void locks_watch(struct process *process, struct lock_word word, struct wait_object *object,
		 int64_t now_ns)
{
	/* Without a sampler only the blocked part of a hold would show, and get all the blame. */
	if (!word.address || !process->control)
		return;
	size_t stalest = 0;
	for (size_t i = 0; i < WATCHED_LOCKS; i++) {
		if (process->locks[i].word.address == word.address) {
			if (process->locks[i].word.test != word.test) /* Another has its place. */
				put_lock(process, i,
					 (struct contended_lock){ word, object, now_ns });
			process->locks[i].wanted_ns = now_ns;
			return;
		}
		stalest = process->locks[i].wanted_ns < process->locks[stalest].wanted_ns ? i
											  : stalest;
	}
	if (now_ns - process->locks[stalest].wanted_ns >= TENURE_NS)
		put_lock(process, stalest, (struct contended_lock){ word, object, now_ns });
}

void locks_forget(struct process *process, int64_t unwanted_since_ns)
{
	for (size_t i = 0; i < WATCHED_LOCKS; i++)
		if (process->locks[i].object && process->locks[i].wanted_ns < unwanted_since_ns)
			put_lock(process, i, (struct contended_lock){ 0 });
}

void locks_find_held(const struct thread *thread, uint64_t futex, struct wait_tags *tags)
{
	enum { LOCK_SIZE = 32 };
	const struct process *process = thread->process;
	for (size_t i = 0; i < WATCHED_LOCKS; i++) {
		const struct contended_lock *lock = &process->locks[i];
		uint32_t state;
		if (!lock->object || lock->word.address - futex < LOCK_SIZE)
			continue;
		if (read_tid(process, lock->word) == thread->tid)
			wait_tags_add_held(tags, lock->object);
		else if (!lock_names_owner(lock->word.test) &&
			 process_read(process, lock->word.address, &state, sizeof state) &&
			 state == lock_value_when_held(lock->word.test))
			process->control->marks.locks[i].askers |= asker_bit(thread->tid);
	}
}

void locks_take_held(struct thread *thread, uint64_t address)
{
	for (size_t i = 0; i < WATCHED_LOCKS; i++)
		if (address && thread->process->locks[i].word.address == address)
			account_note_held(&thread->account, thread->process->locks[i].object);
}
