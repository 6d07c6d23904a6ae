/* Open addressing, with the keys packed into blocks. Reading a profile is mostly this, so it
 * does without uthash's chains and its allocation for each entry. */
#include "common/key_set.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_SLOTS = 16, FIRST_BLOCK = 256, LARGEST_BLOCK = 1 << 20 };

struct key_slot {
	const uint64_t *bytes; /* NULL if it is free. The key's size is in the word before. */
	uint32_t hash, number;
};

struct key_block {
	struct key_block *previous;
	size_t size, used; /* In words. */
	uint64_t words[];
};

static uint64_t mix(uint64_t a, uint64_t b)
{
	unsigned __int128 product = (unsigned __int128)a * b;
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* An address differs from run to run, so a file cannot be made to collide. */
static uint32_t hash_of(const uint8_t *bytes, size_t size)
{
	const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15), seed = scramble((uintptr_t)&key_set_add);
	uint64_t hash = seed * odd + size, pair[2];
	for (; size >= sizeof pair; bytes += sizeof pair, size -= sizeof pair) {
		memcpy(pair, bytes, sizeof pair);
		hash = mix(pair[0] ^ seed, pair[1] ^ hash);
	}
	pair[0] = pair[1] = 0;
	if (size >= sizeof *pair) {
		memcpy(&pair[0], bytes, sizeof *pair);
		memcpy(&pair[1], bytes + size - sizeof *pair, sizeof *pair);
	} else {
		while (size--)
			pair[0] = pair[0] << 8 | bytes[size];
	}
	return mix(mix(pair[0] ^ seed, pair[1] ^ hash), odd);
}

/* The key's slot, or else the free one where it belongs. */
static struct key_slot *slot_for(const struct key_set *set, const void *bytes, size_t size,
				 uint32_t hash)
{
	for (size_t at = hash;; at++) {
		struct key_slot *slot = &set->slots[at & (set->slot_count - 1)];
		if (!slot->bytes || (slot->hash == hash && slot->bytes[-1] == size &&
				     (!size || memcmp(slot->bytes, bytes, size) == 0)))
			return slot;
	}
}

static void grow(struct key_set *set)
{
	size_t count = MAX(2 * set->slot_count, FIRST_SLOTS);
	struct key_slot *slots = xcalloc(count, sizeof *slots);
	for (size_t i = 0; i < set->slot_count; i++) {
		if (!set->slots[i].bytes)
			continue;
		size_t at = set->slots[i].hash;
		while (slots[at & (count - 1)].bytes)
			at++;
		slots[at & (count - 1)] = set->slots[i];
	}
	free(set->slots);
	set->slots = slots;
	set->slot_count = count;
}

static const uint64_t *keep(struct key_set *set, const void *bytes, size_t size)
{
	struct key_block *block = set->blocks;
	size_t words = 1 + align_up(size, sizeof(uint64_t)) / sizeof(uint64_t);
	if (!block || words > block->size - block->used) {
		size_t room =
			MAX(words, block ? MIN(2 * block->size, LARGEST_BLOCK / sizeof(uint64_t))
					 : FIRST_BLOCK / sizeof(uint64_t));
		block = xreallocarray(NULL, sizeof *block + room * sizeof(uint64_t), 1);
		*block = (struct key_block){ .previous = set->blocks, .size = room };
		set->blocks = block;
	}
	uint64_t *kept = block->words + block->used;
	block->used += words;
	*kept++ = size;
	return size ? memcpy(kept, bytes, size) : kept;
}

struct key key_set_add(struct key_set *set, const void *bytes, size_t size)
{
	if (4 * set->count >= 3 * set->slot_count)
		grow(set);
	uint32_t hash = hash_of(bytes, size);
	struct key_slot *slot = slot_for(set, bytes, size, hash);
	bool is_new = !slot->bytes;
	if (is_new)
		*slot = (struct key_slot){ keep(set, bytes, size), hash, set->count++ };
	return (struct key){ slot->bytes, slot->number, is_new };
}

bool key_set_find(const struct key_set *set, const void *bytes, size_t size, uint32_t *number)
{
	const struct key_slot *slot =
		set->count ? slot_for(set, bytes, size, hash_of(bytes, size)) : NULL;
	if (slot && slot->bytes)
		*number = slot->number;
	return slot && slot->bytes;
}

void key_set_free(struct key_set *set)
{
	for (struct key_block *block = set->blocks, *previous; block; block = previous) {
		previous = block->previous;
		free(block);
	}
	free(set->slots);
	*set = (struct key_set){ 0 };
}
