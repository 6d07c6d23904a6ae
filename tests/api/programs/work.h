// Work of a known length, under any name.
#pragma once
#include "tests/attach/watched_sleep.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

static inline double seconds_on(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// Each of these functions computes for so long and then sleeps for so long, and returns how long
// that really took.
#define WORK(name)                                                                      \
	__attribute__((noinline)) static double name(double computing, double sleeping) \
	{                                                                               \
		__asm__ volatile("# Not to be merged: " #name);                         \
		double began = seconds_on(CLOCK_MONOTONIC);                             \
		double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + computing;           \
		while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)                       \
			for (volatile int i = 0; i < 5000; i = i + 1)                   \
				continue;                                               \
		if (sleeping > 0)                                                       \
			watched_sleep(sleeping);                                        \
		return seconds_on(CLOCK_MONOTONIC) - began;                             \
	}
