/* formats/pprof/arena.h: memory for protobuf-c that is given back all at once. It has a bound,
 * because two bytes of input can unpack to a hundred. */
#pragma once
#include "common/memory.h"

#include <protobuf-c/protobuf-c.h>

struct arena {
	ProtobufCAllocator allocator; /* Points back here, so an arena must not move. */
	bool is_exhausted;
	ARRAY(uint8_t *) blocks;
	size_t used, block_size; /* Of the last block. */
	size_t total, limit;
};

void arena_init(struct arena *arena, size_t limit);
/* Ends all allocations, but keeps a block for the next ones. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
