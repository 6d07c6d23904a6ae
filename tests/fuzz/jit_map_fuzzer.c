/* A JIT compiler's /tmp/perf-PID.map. */
#include "symbolize/jit_map.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

void fuzz(struct bytes input)
{
	AUTO_CLOSE int fd = file_of(input);
	struct jit_map *map = jit_map_read(fd);
	while (input.size) {
		AUTO_FREE char *line = take_line(&input);
		uint64_t start = strtoull(line, NULL, 16);
		for (uint64_t address = start - 1; address != start + 2; address++) {
			const char *name = jit_map_lookup(map, address);
			REQUIRE(!name || (*name && !strchr(name, '\n')));
		}
	}
	jit_map_free(map);
}
