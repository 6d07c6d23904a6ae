/* daemon/collector/waits/locks.h: who holds the locks that threads wait for.
 *
 * A brief hold is over before its owner can be looked at. So it goes the other way: each sample
 * notes which of those locks its own thread holds. */
#pragma once
#include "daemon/collector/target/thread.h"

/* The id of the thread that has it, as in its samples; 0 if that is unknown. */
uint32_t locks_read_owner(const struct process *process, struct lock_word word);

void locks_watch(struct process *process, struct lock_word word, struct wait_object *object,
		 int64_t now_ns);
void locks_forget(struct process *process, int64_t unwanted_since_ns);

/* For a thread that is asleep at `futex`, or at 0. A sampler does the same at a tick. */
void locks_find_held(const struct thread *thread, uint64_t futex, struct wait_tags *tags);
void locks_take_held(struct thread *thread, uint64_t address); /* Its sampler has said so. */
