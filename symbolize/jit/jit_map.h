/* symbolize/jit/jit_map.h: the code that a JIT compiler has told of, as it comes. */
#pragma once
#include "common/memory.h"
#include "symbolize/names/source_frame.h"

#include <stdint.h>

struct jit_line {
	uint32_t offset, line; /* It holds from that offset on. */
	const char *file;
};

struct jit_map;

struct jit_map *jit_map_create(void);
void jit_map_free(struct jit_map *map); /* Accepts NULL. */

/* Copies what it is given. The lines are in order. */
void jit_map_add(struct jit_map *map, uint64_t start, uint64_t size, const char *name,
		 const struct jit_line *lines, size_t line_count);
void jit_map_move(struct jit_map *map, uint64_t from, uint64_t to);

/* An address is used again and again. Code that was sampled before any was told of is the first. */
enum jit_tenant { JIT_LATEST, JIT_FIRST };

/* The strings are borrowed until the next change. A function has one name, at whichever tier. */
bool jit_map_lookup(const struct jit_map *map, uint64_t address, enum jit_tenant tenant,
		    struct source_frame *out);
