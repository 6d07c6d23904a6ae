/* sampler/heap/sampling.h: what each wrapper of an allocation function does around its call. None
 * of it touches errno, or the block. */
#pragma once
#include "sampler/heap/live_blocks.h"
#include "sampler/heap/lot.h"

#include <stddef.h>

extern _Thread_local struct heap_lot heap_lot __attribute__((visibility("hidden")));

/* In a wrapper, it tells most paths of calls apart without a walk. */
#define CALLING_PLACE \
	((uintptr_t)__builtin_return_address(0) * 31 + (uintptr_t)__builtin_dwarf_cfa())

void heap_sample_block(const void *block, size_t size, uintptr_t place);
void heap_keep_block(const void *block, uint64_t serial); /* Until it is freed. */
void heap_release_block(uint64_t serial);		  /* Accepts 0. */

/* For anonymous mappings. `old` is what mremap has moved, or NULL. */
void heap_sample_mapping(const void *start, size_t size, const void *old, size_t old_size,
			 uintptr_t place);
void heap_release_range(const void *start, size_t size);

void heap_tell_lost_bytes(void); /* If there are any. The next sample would do it too. */

/* Returns the block, which may be NULL. An empty one is drawn as one byte. */
__attribute__((always_inline)) static inline void *heap_allocated(void *block, size_t size)
{
	if (block && __builtin_expect((heap_lot.bytes_left -= (int64_t)(size + !size)) < 0, 0))
		heap_sample_block(block, size, CALLING_PLACE);
	return block;
}

/* Afterwards, another thread may get the same address. */
static inline void heap_before_free(const void *block)
{
	if (live_blocks_may_hold(block))
		heap_release_block(live_blocks_take(block));
}
