/* formats/other/memory_map.h: a profile's mappings from the lines of /proc/PID/maps. */
#pragma once
#include "formats/profile/profile.h"

struct memory_map {
	struct profile *profile; /* Borrowed. All else starts zeroed. */
	ARRAY(struct code_range {
		struct mapping mapping;
		uint32_t index;
	})
	ranges;
};

/* Keeps the line if it maps code. */
void memory_map_add_line(struct memory_map *map, char *text);
/* After the last line: adds the mappings to the profile, the main program's first. */
void memory_map_finish(struct memory_map *map);
void memory_map_free(struct memory_map *map);

/* NULL if no code is mapped there. */
const struct code_range *memory_map_find(const struct memory_map *map, uint64_t address);
/* Adds a frame that is named by its address. Returns its index. */
uint32_t memory_map_add_location(const struct memory_map *map, uint64_t address);
