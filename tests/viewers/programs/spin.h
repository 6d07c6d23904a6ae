#pragma once
#include <time.h>

/* Uses CPU time within its caller, until the CPU clock has gone on by `seconds`. */
static inline __attribute__((always_inline)) void inlined_spin(double seconds)
{
	clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC);
	while (clock() < end)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

void library_entry(double seconds);
