/* symbolize/jit/jit_file.h: the two files in which JIT compilers tell of their code: the text of
 * /tmp/perf-PID.map, and jit-PID.dump, which has lines too. */
#pragma once
#include "symbolize/jit/jit_map.h"

/* It starts zeroed. */
struct jit_position {
	uint64_t offset;
	bool is_dump, is_v8;
};

/* Adds what the file has gained, but for a last entry that is unfinished. It tells the two kinds
 * apart, and passes over what is malformed. */
void jit_file_read_on(int fd, struct jit_position *position, struct jit_map *map);
