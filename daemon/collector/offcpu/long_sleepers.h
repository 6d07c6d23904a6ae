/* daemon/collector/offcpu/long_sleepers.h: threads that have long been asleep, and cost nothing
 * while they stay so.
 *
 * A process's CPU clock is the exact sum of its threads'. So while it moves by just as much as
 * those of the awake threads, none of the unpolled ones has run. Once it moves by more, all are
 * awake again, and polled one by one. */
#pragma once
#include "common/os/duty_cycle.h"

struct client;
struct thread;

/* One for each client. It starts zeroed. */
struct long_sleepers {
	struct thread *awake; /* A list by `next_awake`: those that need attending to. */

	/* Private. */
	size_t count;
	int64_t cpu_ns;	     /* The unpolled threads' clocks, added up. */
	int64_t residue_ns;  /* What the process's clock had beyond all its threads'. */
	int64_t verified_ns; /* When that last held; 0 if it is not known. */
	int64_t latest_sleep_ns;
	bool is_wanted;
	struct duty_cycle duty_cycle;
};

void long_sleepers_add(struct thread *thread); /* A new one, which is awake. */
void long_sleepers_remove(struct thread *thread);

/* Call it after a poll that found the thread still asleep. It may take it off the awake list. */
void long_sleepers_consider(struct thread *thread, int64_t now_ns);
/* Credits an unpolled thread's sleep to its account, and makes it awake. Accepts an awake one. */
void long_sleepers_wake(struct thread *thread);

/* Call it each round, before the polls. Returns as the next does. */
bool long_sleepers_check(struct client *client, int64_t now_ns);
bool long_sleepers_are_all(
	const struct long_sleepers *long_sleepers); /* Whether all threads are unpolled. */
/* How long such clients may go without a round. It grows with their number. */
int64_t long_sleepers_rest_ns(void);
