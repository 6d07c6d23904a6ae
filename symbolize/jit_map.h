/* symbolize/jit_map.h: the names that a JIT compiler writes to /tmp/perf-PID.map. */
#pragma once
#include <stdint.h>

struct jit_map;

/* Reads the file at `fd` from its start; `fd` stays the caller's. Lines that are malformed or
 * unfinished are passed over, and later lines win over earlier ones. Never NULL. */
struct jit_map *jit_map_read(int fd);
void jit_map_free(struct jit_map *map); /* Accepts NULL. */

/* The name is borrowed until jit_map_free(); NULL if no line covers the address. */
const char *jit_map_lookup(const struct jit_map *map, uint64_t runtime_addr);
