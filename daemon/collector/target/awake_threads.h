/* daemon/collector/target/awake_threads.h: which of a process's threads are polled. The others
 * have long been asleep, and offcpu/long_sleepers.h verifies for all at once that they still are.
 */
#pragma once
#include "common/os/duty_cycle.h"
#include "daemon/collector/target/strata.h"
#include "formats/profile/timeline.h"

#include <stddef.h>

/* An unpolled thread's sleep is verified at least so often. */
#define LONGEST_UNVERIFIED_NS (250 * MILLISECOND_NS)

struct thread;

struct awake_thread {
	struct thread *thread;
	struct stratum *stratum;
	double phase;	 /* Until its next poll, in mean times between two. */
	int early_polls; /* That a newcomer may have out of turn. */
};

/* It starts zeroed. */
struct awake_threads {
	ARRAY(struct awake_thread) list; /* In no order. */
	size_t unpolled;
	int64_t unpolled_cpu_ns; /* Their clocks, added up. */

	/* Kept by offcpu/long_sleepers.c. */
	int64_t verified_ns; /* Until when none of those has run; 0 if that is not known. */
	int64_t residue_ns;  /* What the process's clock then had beyond all its threads'. */
	int64_t latest_sleep_ns;
	bool wants_check;
	struct duty_cycle checks;
};

void awake_add(struct thread *thread); /* A new one. */
void awake_remove(struct thread *thread);
struct stratum *awake_stratum(const struct thread *thread); /* NULL unless it is awake. */
double awake_first_phase(const struct thread *thread);
void awake_move(struct thread *thread, uint64_t stratum_key);

/* For a sleep whose length from the last poll on is known: that poll no longer stands for it. */
void thread_take_back_lead(struct thread *thread);
void awake_stop_polling(struct thread *thread, int64_t now_ns);
/* Credits an unpolled thread with the sleep that has been verified. Accepts an awake one. */
void awake_resume_polling(struct thread *thread);
/* Time in the sleep that it was last seen in. It ended at some time in `end`, and `flags` are for
 * its slice. */
void thread_add_sleep(struct thread *thread, int64_t count, int64_t time_ns, struct interval end,
		      uint32_t flags);

static inline bool awake_has_none(const struct awake_threads *awake)
{
	return awake->unpolled && !awake->list.count;
}

/* How long processes of which that holds may go without a round. It grows with their number. */
int64_t awake_rest_ns(void);
