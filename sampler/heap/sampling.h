/* sampler/heap/sampling.h: what each wrapper of an allocation function does around its call. None
 * of it touches errno, or the block. */
#pragma once
#include "sampler/heap/live_blocks.h"
#include "sampler/heap/lot.h"

#include <stddef.h>

/* Lies in the frame of the wrapper whose call is under way, and holds its own address. */
typedef volatile uintptr_t heap_mark;

extern _Thread_local struct heap_thread {
	heap_mark *mark; /* NULL outside the allocator. */
	struct heap_lot lot;
} heap_thread __attribute__((visibility("hidden")));

/* An allocator may call its own exported functions, which must not count again. */
bool heap_is_nested(void);
void heap_sample_block(const void *block, size_t size);
void heap_release_block(uint64_t serial);		  /* Accepts 0. */
void heap_keep_block(const void *block, uint64_t serial); /* Until it is freed. */

/* For anonymous mappings. `old` is what mremap has moved, or NULL. */
void heap_sample_mapping(const void *start, size_t size, const void *old, size_t old_size);
void heap_release_range(const void *start, size_t size);

static inline bool heap_enter(heap_mark *mark)
{
	if (__builtin_expect(heap_thread.mark != NULL, 0) && heap_is_nested())
		return false;
	*mark = (uintptr_t)mark;
	heap_thread.mark = mark;
	return true;
}

/* Returns the block. An empty one is drawn as one byte. */
static inline void *heap_leave(void *block, size_t size)
{
	heap_thread.mark = NULL;
	if (block && __builtin_expect((heap_thread.lot.bytes_left -= size + !size) < 0, 0))
		heap_sample_block(block, size);
	return block;
}

/* Afterwards, another thread may get the same address. */
static inline void heap_before_free(const void *block)
{
	if (live_blocks_may_hold(block))
		heap_release_block(live_blocks_take(block));
}

/* The bodies of wrappers. The second is for `call`s that may free `old`. */
#define RETURN_ALLOCATED(call, size) \
	heap_mark mark;              \
	return heap_enter(&mark) ? heap_leave(call, size) : call

#define RETURN_RESIZED(call, old, size)                                          \
	heap_mark mark;                                                          \
	if (!heap_enter(&mark))                                                  \
		return call;                                                     \
	uint64_t serial = live_blocks_may_hold(old) ? live_blocks_take(old) : 0; \
	void *resized = call;                                                    \
	if (serial && !resized && (size))                                        \
		heap_keep_block(old, serial);                                    \
	else if (serial)                                                         \
		heap_release_block(serial);                                      \
	return heap_leave(resized, size)
