#include "symbolize/jit/jit_map.h"

#include "common/address_map.h"
#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/text.h"
#include "symbolize/names/printable.h"

#include <ctype.h>
#include <string.h>

enum {
	BLOCK_BYTES = 16 * 1024,
	LARGEST_CODE = 16 << 20,
	MOST_BYTES = 128 << 20, /* Then it starts anew. A compiler may go on for months. */
};

struct code {
	uint64_t start, size;
	const char *function, *file;
	unsigned start_line;
	size_t first_line, line_count;
};

typedef ARRAY(uint32_t) code_list;

struct jit_map {
	ARRAY(struct code) codes;
	ARRAY(struct jit_line) lines;
	struct address_map blocks; /* A code_list for each, in order of time. */
	struct key_set known;
	ARRAY(char *) texts;
	size_t bytes;
};

struct jit_map *jit_map_create(void)
{
	return xcalloc(1, sizeof(struct jit_map));
}

static void free_block(void *block)
{
	free(((code_list *)block)->items);
	free(block);
}

static void clear(struct jit_map *map)
{
	ARRAY_FOREACH(text, map->texts)
		free(*text);
	free(map->texts.items);
	free(map->codes.items);
	free(map->lines.items);
	key_set_free(&map->known);
	address_map_free(&map->blocks, free_block);
	*map = (struct jit_map){ 0 };
}

void jit_map_free(struct jit_map *map)
{
	if (map)
		clear(map);
	free(map);
}

static const char *keep(struct jit_map *map, const char *text, size_t length)
{
	struct key key = key_set_add(&map->known, text, length);
	if (key.number >= map->texts.count) {
		ARRAY_PUSH(map->texts, xstrndup(text, length));
		map->bytes += 2 * length + 64;
	}
	return map->texts.items[key.number];
}

/* Takes `:NUMBER` off the end. */
static bool take_number(const char *start, const char **end, unsigned *number)
{
	const char *at = *end;
	while (at > start && isdigit((unsigned char)at[-1]))
		at--;
	if (at == *end || at == start || at[-1] != ':')
		return false;
	*number = MIN(strtoul(at, NULL, 10), INT32_MAX);
	*end = at - 1;
	return true;
}

/* V8 writes `JS:*name file:line:column`, where the mark tells the tier. A name may be empty, or
 * start with `get ` or `set `. */
static bool name_as_v8(struct jit_map *map, const char *name, struct code *code)
{
	static const char *const kinds[] = {
		"JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"
	};
	size_t kind = 0;
	while (kind < COUNT_OF(kinds) && !text_starts_with(name, kinds[kind]))
		kind++;
	if (kind == COUNT_OF(kinds))
		return false;
	name += strlen(kinds[kind]);
	name += strspn(name, "*~^+'");
	bool is_accessor = (text_starts_with(name, "get ") || text_starts_with(name, "set ")) &&
			   !strchr("/.", name[4]) && strchr(name + 4, ' ');
	const char *end = name + strlen(name), *space = strchr(name + (is_accessor ? 4 : 0), ' ');
	if (!space || !take_number(space, &end, &code->start_line))
		return false;
	take_number(space, &end, &code->start_line);
	const char *file =
		space + 1 + (text_starts_with(space + 1, "file://") ? strlen("file://") : 0);
	code->function = space > name ? keep(map, name, space - name) : "(anonymous)";
	code->file = keep(map, file, end > file ? end - file : 0);
	return true;
}

static void place(struct jit_map *map, struct code code)
{
	if (!code.size || code.size > LARGEST_CODE || code.start + code.size < code.start)
		return;
	for (uint64_t block = code.start / BLOCK_BYTES;
	     block <= (code.start + code.size - 1) / BLOCK_BYTES; block++) {
		code_list *list = address_map_find(&map->blocks, block);
		if (!list) {
			address_map_add(&map->blocks, block, list = xcalloc(1, sizeof *list));
			map->bytes += 128;
		}
		ARRAY_PUSH(*list, map->codes.count);
		map->bytes += sizeof *list->items;
	}
	ARRAY_PUSH(map->codes, code);
	map->bytes += sizeof code;
}

static bool is_path(const char *text)
{
	return is_printable(text) && strpbrk(text, "/.:");
}

void jit_map_add(struct jit_map *map, uint64_t start, uint64_t size, const char *name,
		 const struct jit_line *lines, size_t line_count)
{
	if (map->bytes > MOST_BYTES)
		clear(map);
	struct code code = { start, size, .first_line = map->lines.count,
			     .line_count = line_count };
	if (!name_as_v8(map, name, &code))
		code = (struct code){ start,	 size, keep(map, name, strlen(name)),
				      NULL,	 0,    code.first_line,
				      line_count };
	for (size_t i = 0; i < line_count; i++) {
		const struct jit_line *line = &lines[i];
		/* V8 writes stray bytes for some paths. */
		const char *file = code.file && !is_path(line->file) ? code.file : line->file;
		file += text_starts_with(file, "file://") ? strlen("file://") : 0;
		ARRAY_PUSH(map->lines, (struct jit_line){ line->offset, line->line,
							  keep(map, file, strlen(file)) });
	}
	map->bytes += line_count * sizeof *lines;
	place(map, code);
}

static const struct code *find(const struct jit_map *map, uint64_t address, enum jit_tenant tenant)
{
	const code_list *list = address_map_find(&map->blocks, address / BLOCK_BYTES);
	for (size_t i = 0; list && i < list->count; i++) {
		const struct code *code =
			&map->codes
				 .items[list->items[tenant == JIT_FIRST ? i : list->count - 1 - i]];
		if (address - code->start < code->size)
			return code;
	}
	return NULL;
}

void jit_map_move(struct jit_map *map, uint64_t from, uint64_t to)
{
	const struct code *found = find(map, from, JIT_LATEST);
	struct code code = found ? *found : (struct code){ 0 };
	code.start = to;
	if (map->bytes <= MOST_BYTES)
		place(map, code);
}

bool jit_map_lookup(const struct jit_map *map, uint64_t address, enum jit_tenant tenant,
		    struct source_frame *out)
{
	const struct code *code = find(map, address, tenant);
	if (!code)
		return false;
	*out = (struct source_frame){ .function = code->function,
				      .file = code->file,
				      .start_line = code->start_line };
	for (size_t i = code->first_line; i < code->first_line + code->line_count &&
					  map->lines.items[i].offset <= address - code->start;
	     i++) {
		out->file = map->lines.items[i].file;
		out->line = map->lines.items[i].line;
	}
	return true;
}
