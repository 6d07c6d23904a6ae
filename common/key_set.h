/* common/key_set.h: a set of byte strings, numbered from 0 in the order of their arrival.
 * A struct that serves as a key must have no padding. */
#pragma once
#include "common/memory.h"

/* Starts zeroed. */
struct key_set {
	size_t count;
	/* Private. */
	struct key_slot *slots;
	size_t slot_count;
	struct key_block *blocks;
};

struct key {
	/* The set's copy, aligned to 8. It stays in place until the set is freed. */
	const void *bytes;
	uint32_t number;
	bool is_new;
};

struct key key_set_add(struct key_set *set, const void *bytes, size_t size);
bool key_set_find(const struct key_set *set, const void *bytes, size_t size, uint32_t *number);
void key_set_free(struct key_set *set);
