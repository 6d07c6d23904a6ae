/* sampler/heap/lot.h: which allocations are sampled. It has no floating point, whose flags and
 * traps are the program's. */
#pragma once
#include <stdint.h>

/* A thread's. It starts zeroed. */
struct heap_lot {
	int64_t bytes_left; /* The allocation that takes this below 0 is sampled. */
	uint32_t period;    /* The mean that it was drawn with. */
	uint32_t seed;
};

/* Draws the next gap. It is exponential, so every byte has the same chance. */
void lot_draw_gap(struct heap_lot *lot);
/* Large blocks that come and go would all be sampled. So where one size comes very often from one
 * `place`, or still more often from all, only one in so many is kept. Returns that number, or 0 if
 * this one is passed over. */
uint32_t lot_thin(struct heap_lot *lot, uint64_t size, uintptr_t place);
