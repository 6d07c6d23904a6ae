/* common/address_map.h: from addresses to pointers. The collector looks up every frame of every
 * sample with cold caches, and a look-up here is one miss, where uthash's chains take several. */
#pragma once
#include <stddef.h>
#include <stdint.h>

struct address_slot {
	uint64_t address;
	void *value; /* NULL if the slot is free. */
};

/* Starts zeroed. */
struct address_map {
	size_t count, slot_count;
	struct address_slot *slots;
};

void *address_map_find(const struct address_map *map, uint64_t address); /* NULL if it has none. */
/* The address must be new, and `value` not NULL. */
void address_map_add(struct address_map *map, uint64_t address, void *value);
/* Calls `release` on each value, and leaves the map empty. */
void address_map_free(struct address_map *map, void (*release)(void *value));
