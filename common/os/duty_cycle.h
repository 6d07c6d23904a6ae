/* common/os/duty_cycle.h: keeps a chore whose cost grows with the process to a small share of the
 * time. */
#pragma once
#include "common/clock.h"

#include <stdbool.h>

/* Zeroed, it is due. */
struct duty_cycle {
	int64_t done_ns, cost_ns;
};

/* Whether doing it now would take no more than a `share`th of the time. */
static inline bool duty_cycle_allows(const struct duty_cycle *duty_cycle, int64_t now_ns, int share)
{
	return now_ns - duty_cycle->done_ns >= share * duty_cycle->cost_ns;
}

static inline void duty_cycle_begin(struct duty_cycle *duty_cycle)
{
	duty_cycle->cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static inline void duty_cycle_end(struct duty_cycle *duty_cycle)
{
	duty_cycle->cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - duty_cycle->cost_ns;
	duty_cycle->done_ns = clock_ns(CLOCK_MONOTONIC);
}
