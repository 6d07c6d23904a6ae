/* sampler/heap/live_blocks.h: which blocks have been sampled, and are not yet freed.
 *
 * The table is exact, and takes no lock: any thread may free, also in a signal handler or after a
 * fork. Only the owner of a block adds or takes it. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { LIVE_HINT_BITS = 15 };

/* How many live blocks have each hash. */
extern _Atomic uint32_t live_hints[1 << LIVE_HINT_BITS] __attribute__((visibility("hidden")));

/* An allocator hands out neighbours, so those share a cache line here. */
static inline _Atomic uint32_t *live_hint(const void *block)
{
	uintptr_t address = (uintptr_t)block;
	return &live_hints[((address >> 8) ^ (address >> (8 + LIVE_HINT_BITS))) %
			   (1 << LIVE_HINT_BITS)];
}

static inline bool live_blocks_may_hold(const void *block)
{
	return __builtin_expect(atomic_load_explicit(live_hint(block), memory_order_relaxed), 0);
}

/* `serial` is not 0. False if there is no memory for it. */
bool live_blocks_add(const void *block, uint64_t serial);
uint64_t live_blocks_take(const void *block); /* Its serial, or 0. */
