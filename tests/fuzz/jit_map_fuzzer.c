/* A JIT compiler's /tmp/perf-PID.map or jit-PID.dump. */
#include "symbolize/jit/jit_file.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

void fuzz(struct bytes input)
{
	AUTO_CLOSE int fd = file_of(input);
	struct jit_map *map = jit_map_create();
	struct jit_position position = { 0 };
	jit_file_read_on(fd, &position, map);
	jit_file_read_on(fd, &position, map);
	while (input.size) {
		AUTO_FREE char *line = take_line(&input);
		uint64_t start = position.is_dump ? 0x1001 : strtoull(line, NULL, 16);
		struct source_frame frame;
		for (uint64_t address = start - 1; address != start + 2; address++)
			REQUIRE(!jit_map_lookup(map, address, address % 2, &frame) ||
				(*frame.function && frame.line <= INT32_MAX));
	}
	jit_map_free(map);
}
