/* daemon/collector/target/strata.h: shares the budget for polling out among the awake threads.
 *
 * Threads that do the same job form a stratum. The time between polls of a thread grows with the
 * root of its stratum's size, so a lone thread is not lost beside a pool, and with what polls have
 * cost of late. None of that depends on what the next poll will find. */
#pragma once
#include "common/hash_table.h"

#include <stdbool.h>
#include <stdint.h>

struct stratum {
	uint64_t key;
	size_t count;
	double root; /* Of the count. */
	/* Of its threads' time between polls, how much was spent preempted; see offcpu/run_queue.h.
	 */
	double watched_ns, preempted_ns;
	UT_hash_handle hh;
};

struct stratum *stratum_join(uint64_t key);
void stratum_leave(struct stratum *stratum); /* May free it. */

void strata_set_budget(int64_t budget); /* As in common/protocol/poll_budget.h. */
/* A round's visits to threads have taken so much CPU time. */
void strata_note_cost(int64_t cost_ns, size_t visits);
/* Call it once a round, with the usual time between two. */
void strata_plan(int64_t now_ns, int64_t round_ns);

/* Whether the reserve pays for one more poll out of turn in this round. */
bool strata_take_from_reserve(void);

/* Times a stratum's root, this is the mean time between polls of its threads in a process with that
 * period. 0 while the budget allows a poll in every round. */
double strata_pace_ns(int64_t period_ns);
