#include "formats/other/memory_map.h"

#include "common/os/maps_line.h"
#include "common/text.h"
#include "formats/profile/address.h"

#include <stdlib.h>
#include <string.h>

/* Four times as many as Linux allows a process by default. */
enum { MAX_RANGES = 262144 };

void memory_map_add_line(struct memory_map *map, char *text)
{
	struct maps_line line;
	if (!maps_line_parse(text, &line) || line.rights[2] != 'x' ||
	    map->ranges.count == MAX_RANGES)
		return;
	struct mapping mapping = { line.start, line.end, line.file_offset,
				   profile_string(map->profile, line.path), NULL };
	ARRAY_PUSH(map->ranges, (struct code_range){ .mapping = mapping });
}

static int compare_starts(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;
	return (a->mapping.start > b->mapping.start) - (a->mapping.start < b->mapping.start);
}

void memory_map_finish(struct memory_map *map)
{
	if (map->ranges.count == 0) {
		/* One without a name or a range still lets a binary be given for the addresses. */
		profile_add_mapping(map->profile, &(struct mapping){ 0 });
		return;
	}
	qsort(map->ranges.items, map->ranges.count, sizeof *map->ranges.items, compare_starts);
	ARRAY_FOREACH(range, map->ranges) {
		const char *name = text_base_name(range->mapping.path);
		if (!map->profile->mappings.count && *name && *name != '[' &&
		    !is_library_name(name))
			profile_add_mapping(map->profile, &range->mapping);
	}
	ARRAY_FOREACH(range, map->ranges)
		range->index = profile_add_mapping(map->profile, &range->mapping);
}

void memory_map_free(struct memory_map *map)
{
	free(map->ranges.items);
}

static int compare_with_range(const void *key, const void *element)
{
	const uint64_t *address = key;
	const struct code_range *range = element;
	return *address < range->mapping.start ? -1 : *address >= range->mapping.limit;
}

const struct code_range *memory_map_find(const struct memory_map *map, uint64_t address)
{
	return map->ranges.count ? bsearch(&address, map->ranges.items, map->ranges.count,
					   sizeof *map->ranges.items, compare_with_range)
				 : NULL;
}

uint32_t memory_map_add_location(const struct memory_map *map, uint64_t address)
{
	const struct code_range *range = memory_map_find(map, address);
	struct location location = { .address = address };
	if (map->ranges.count)
		location.mapping = range ? range->index : PROFILE_NO_MAPPING;
	location.function = profile_add_address_function(map->profile, &location);
	return profile_add_location(map->profile, &location);
}
