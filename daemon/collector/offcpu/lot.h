/* daemon/collector/offcpu/lot.h: draws the threads that a round polls.
 *
 * A thread's phase runs down at the rate that the budget gives its stratum, and it is due when that
 * is used up. Such a poll weighs as much as the mean time between two, which is the inverse of its
 * chance. So shares stay unbiased, however the rate changes. */
#pragma once
#include "daemon/collector/target/thread.h"

struct drawn {
	struct thread *thread;
	int64_t weight_ns;
};

typedef ARRAY(struct drawn) drawn_list;

/* For a round of that weight. The list is lent until the next call. */
const drawn_list *lot_draw(struct process *process, int64_t round_weight_ns);
/* After a poll: puts the thread with its like, and gives the one that it waits for a better chance.
 */
void lot_note_poll(struct thread *thread, int64_t now_ns);
