/* daemon/collector/offcpu/long_sleepers.h: threads that have long been asleep, and cost nothing
 * while they stay so.
 *
 * A process's CPU clock is the exact sum of its threads'. So while it moves by just as much as
 * those of the awake threads, none of the dormant ones has run. Once it moves by more, all are
 * awake again, and looked at one by one. */
#pragma once
#include "common/os/duty_cycle.h"

struct client;
struct thread;

/* One for each client. It starts zeroed. */
struct dormancy {
	struct thread *awake; /* A list by `next_awake`: those that need attending to. */

	/* Private. */
	size_t count;
	int64_t cpu_ns;	    /* The dormant threads' clocks, added up. */
	int64_t residue_ns; /* What the process's clock had beyond all its threads'. */
	int64_t vouched_ns; /* When that last held; 0 if it is not known. */
	int64_t latest_sleep_ns;
	bool is_wanted;
	struct pace pace;
};

void dormancy_add(struct thread *thread); /* A new one, which is awake. */
void dormancy_remove(struct thread *thread);

/* Call it after a look that found the thread still asleep. It may take it off the awake list. */
void dormancy_consider(struct thread *thread, int64_t now_ns);
/* Credits a dormant thread's sleep to its ledger, and makes it awake. Accepts an awake one. */
void dormancy_wake(struct thread *thread);

/* Call it each round, before the looks. Returns as the next does. */
bool dormancy_check(struct client *client, int64_t now_ns);
bool dormancy_is_total(const struct dormancy *dormancy); /* Whether all threads are dormant. */
/* How long such clients may go without a round. It grows with their number. */
int64_t dormancy_rest_ns(void);
