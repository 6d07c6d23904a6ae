#include "symbolize/jit_map.h"
#include "symbolize/elf/range_table.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Far above what real compilers write; keeps a sparse or runaway file from using up memory. */
enum { MAX_MAP_SIZE = 1 << 30 };

struct jit_map {
	char *text;
	struct range_table
		names; /* Values are offsets in `text`, so later lines have higher ones. */
};

/* Reads a hexadecimal number and the blanks that must follow it. */
static bool parse_field(char **cursor, uint64_t *value)
{
	if (!isxdigit((unsigned char)**cursor))
		return false;
	errno = 0;
	*value = strtoull(*cursor, cursor, 16);
	size_t blanks = strspn(*cursor, " \t");
	*cursor += blanks;
	return !errno && blanks;
}

static void add_line(struct jit_map *map, char *line, char *end)
{
	if (end > line && end[-1] == '\r')
		end--;
	*end = '\0';
	uint64_t start, size;
	if (parse_field(&line, &start) && parse_field(&line, &size) && *line)
		range_table_add(&map->names, start, start + size, line - map->text);
}

struct jit_map *jit_map_read(int fd)
{
	struct stat status;
	size_t limit = fstat(fd, &status) == 0 ? MIN(status.st_size, MAX_MAP_SIZE) : 0;
	struct jit_map *map = xcalloc(1, sizeof *map);
	map->text = xcalloc(limit + 1, 1);

	size_t size = 0;
	while (size < limit) {
		ssize_t got = TEMP_FAILURE_RETRY(pread(fd, map->text + size, limit - size, size));
		if (got <= 0)
			break;
		size += got;
	}
	for (char *line = map->text, *end; (end = memchr(line, '\n', map->text + size - line));
	     line = end + 1)
		add_line(map, line, end);
	range_table_sort(&map->names);
	return map;
}

void jit_map_free(struct jit_map *map)
{
	if (!map)
		return;
	range_table_free(&map->names);
	free(map->text);
	free(map);
}

const char *jit_map_lookup(const struct jit_map *map, uint64_t runtime_addr)
{
	const struct range *latest = range_table_find(&map->names, runtime_addr);
	for (const struct range *range = latest; range;
	     range = range_table_next(&map->names, runtime_addr, range))
		if (range->value > latest->value)
			latest = range;
	return latest ? map->text + latest->value : NULL;
}
