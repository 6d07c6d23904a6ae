#include "formats/pprof/arena.h"

#include <stdlib.h>

enum { BLOCK_SIZE = 256 * 1024 };

static void *allocate(void *context, size_t size)
{
	struct arena *arena = context;
	size = align_up(size, sizeof(uint64_t));
	if (size > arena->limit - arena->total) {
		arena->is_exhausted = true;
		return NULL;
	}
	if (arena->blocks.count == 0 || size > arena->block_size - arena->used) {
		arena->block_size = MAX(size, BLOCK_SIZE);
		arena->used = 0;
		ARRAY_PUSH(arena->blocks, xreallocarray(NULL, arena->block_size, 1));
	}
	void *memory = arena->blocks.items[arena->blocks.count - 1] + arena->used;
	arena->used += size;
	arena->total += size;
	return memory;
}

static void keep_until_reset(void *context, void *memory)
{
	(void)context;
	(void)memory;
}

void arena_init(struct arena *arena, size_t limit)
{
	*arena = (struct arena){ .allocator = { allocate, keep_until_reset, arena },
				 .limit = limit };
}

void arena_reset(struct arena *arena)
{
	while (arena->blocks.count > 1)
		free(arena->blocks.items[--arena->blocks.count]);
	arena->block_size = BLOCK_SIZE;
	arena->used = arena->total = 0;
	arena->is_exhausted = false;
}

void arena_free(struct arena *arena)
{
	ARRAY_FOREACH(block, arena->blocks)
		free(*block);
	free(arena->blocks.items);
}
