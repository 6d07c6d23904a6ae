/* common/clock.h: times as nanoseconds. */
#pragma once
#include "common/numbers.h"

#include <time.h>

static inline int64_t timespec_ns(struct timespec time)
{
	return time.tv_sec * SECOND_NS + time.tv_nsec;
}

static inline struct timespec timespec_from_ns(int64_t ns)
{
	return (struct timespec){ ns / SECOND_NS, ns % SECOND_NS };
}

static inline int64_t clock_ns(clockid_t clock)
{
	struct timespec now = { 0, 0 };
	clock_gettime(clock, &now);
	return timespec_ns(now);
}
