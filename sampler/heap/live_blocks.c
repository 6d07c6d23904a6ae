#include "sampler/heap/live_blocks.h"

#include "common/numbers.h"
#include "sampler/sys/own_memory.h"

#include <sys/mman.h>

/* A block has one bucket in each level, and goes to the first with room. So nothing ever moves.
 * Each level is four times the one before, and is mapped when it is first needed. */
enum { SLOTS = 8, FIRST_BUCKETS = 256, LEVELS = 8 };

struct bucket {
	_Atomic(const void *) blocks[SLOTS];
	uint64_t serials[SLOTS];
};

_Atomic uint32_t live_hints[1 << LIVE_HINT_BITS];
static struct bucket first_level[FIRST_BUCKETS];
static _Atomic(struct bucket *) levels[LEVELS] = { first_level };

static size_t buckets_in(int level)
{
	return (size_t)FIRST_BUCKETS << 2 * level;
}

static struct bucket *bucket_for(const void *block, int level)
{
	return &levels[level][scramble((uintptr_t)block + level) % buckets_in(level)];
}

static bool map_level(int level)
{
	size_t size = buckets_in(level) * sizeof(struct bucket);
	struct bucket *none = NULL,
		      *buckets = own_map(size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	if (buckets && !atomic_compare_exchange_strong(&levels[level], &none, buckets))
		own_unmap(buckets, size);
	return levels[level];
}

bool live_blocks_add(const void *block, uint64_t serial)
{
	for (int level = 0; level < LEVELS && (levels[level] || map_level(level)); level++) {
		struct bucket *bucket = bucket_for(block, level);
		for (int i = 0; i < SLOTS; i++) {
			const void *none = NULL;
			if (bucket->blocks[i] ||
			    !atomic_compare_exchange_strong(&bucket->blocks[i], &none, block))
				continue;
			bucket->serials[i] = serial;
			++*live_hint(block);
			return true;
		}
	}
	return false;
}

uint64_t live_blocks_take(const void *block)
{
	for (int level = 0; block && level < LEVELS && levels[level]; level++) {
		struct bucket *bucket = bucket_for(block, level);
		for (int i = 0; i < SLOTS; i++) {
			if (bucket->blocks[i] != block)
				continue;
			uint64_t serial = bucket->serials[i];
			bucket->blocks[i] = NULL;
			--*live_hint(block);
			return serial;
		}
	}
	return 0;
}
