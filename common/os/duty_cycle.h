/* common/os/duty_cycle.h: keeps a chore whose cost grows with the process to a small share of the
 * time. */
#pragma once
#include "common/clock.h"

#include <stdbool.h>

/* Zeroed, it is due. */
struct pace {
	int64_t done_ns, cost_ns;
};

/* Whether doing it now would take no more than a `share`th of the time. */
static inline bool pace_allows(const struct pace *pace, int64_t now_ns, int share)
{
	return now_ns - pace->done_ns >= share * pace->cost_ns;
}

static inline void pace_begin(struct pace *pace)
{
	pace->cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static inline void pace_end(struct pace *pace)
{
	pace->cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - pace->cost_ns;
	pace->done_ns = clock_ns(CLOCK_MONOTONIC);
}
