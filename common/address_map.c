#include "common/address_map.h"

#include "common/memory.h"

#include <stdlib.h>

enum { FIRST_SLOTS = 8 };

/* The address's slot, or else the free one where it belongs. The salt differs from run to run, so
 * a client cannot choose addresses that collide. */
static struct address_slot *slot_for(const struct address_map *map, uint64_t address)
{
	for (size_t at = scramble(address + (uintptr_t)&address_map_add);; at++) {
		struct address_slot *slot = &map->slots[at & (map->slot_count - 1)];
		if (!slot->value || slot->address == address)
			return slot;
	}
}

void *address_map_find(const struct address_map *map, uint64_t address)
{
	return map->count ? slot_for(map, address)->value : NULL;
}

static void grow(struct address_map *map)
{
	struct address_map old = *map;
	map->slot_count = MAX(2 * old.slot_count, FIRST_SLOTS);
	map->slots = xcalloc(map->slot_count, sizeof *map->slots);
	for (size_t i = 0; i < old.slot_count; i++)
		if (old.slots[i].value)
			*slot_for(map, old.slots[i].address) = old.slots[i];
	free(old.slots);
}

void address_map_add(struct address_map *map, uint64_t address, void *value)
{
	if (2 * map->count++ >= map->slot_count)
		grow(map);
	*slot_for(map, address) = (struct address_slot){ address, value };
}

void address_map_free(struct address_map *map, void (*release)(void *value))
{
	for (size_t i = 0; i < map->slot_count; i++)
		if (map->slots[i].value)
			release(map->slots[i].value);
	free(map->slots);
	*map = (struct address_map){ 0 };
}
