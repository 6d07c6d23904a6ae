/* analysis/waits/congestion.h: when a lock limits the threads that share it.
 *
 * Threads that keep a lock held for nine tenths of the time cannot finish more than a tenth sooner,
 * however much of their other work is removed. */
#pragma once
#include "analysis/waits/graph.h"
#include "common/key_set.h"

struct lock_load {
	double held_ns, waited_ns;
};

struct congestion {
	const struct tracks *tracks;
	uint32_t *lock_of; /* By track: the object that it contends for, or NO_OBJECT. */
	int64_t bin_ns;
	struct key_set bins;
	ARRAY(struct lock_load) loads;
};

struct congestion congestion_find(const struct wait_graph *graph);
void congestion_free(struct congestion *congestion);

/* The share of the time around then for which the thread's lock was held; or 0 unless threads
 * often queued for it. */
double congestion_at(const struct congestion *congestion, uint32_t track, int64_t time_ns);
