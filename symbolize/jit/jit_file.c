#include "symbolize/jit/jit_file.h"

#include "common/cleanup.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { PIECE_BYTES = 8 << 20, MOST_AT_ONCE = 1 << 30 };
enum { CODE_LOAD, CODE_MOVE, DEBUG_INFO };
enum { V8_LINE_SHIFT = 0x40 }; /* It allows for the header of an ELF file that perf would make. */
#define DUMP_MAGIC UINT32_C(0x4a695444)
#define V8_PADDING UINT32_C(0xdeadbeef)

struct dump_header {
	uint32_t magic, version, size, machine, padding;
};

struct dump_record {
	uint32_t kind, size;
	uint64_t time;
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

/* Each of these returns how many bytes it is done with. */
static size_t read_lines(char *text, size_t size, struct jit_map *map)
{
	char *line = text;
	for (char *end; (end = memchr(line, '\n', text + size - line)); line = end + 1) {
		end[end > line && end[-1] == '\r' ? -1 : 0] = '\0';
		uint64_t start, length;
		if (parse_field(&line, &start) && parse_field(&line, &length) && *line)
			jit_map_add(map, start, length, line, NULL, 0);
	}
	return line - text;
}

typedef ARRAY(struct jit_line) line_list;

static void take_lines(const char *at, const char *end, uint64_t code, unsigned shift,
		       line_list *lines)
{
	struct {
		uint64_t address;
		uint32_t line, column;
	} entry;
	uint64_t head[2];
	if (end - at < (ptrdiff_t)sizeof head || *(uint64_t *)memcpy(head, at, sizeof head) != code)
		return;
	const char *file = "";
	for (at += sizeof head; lines->count < head[1] && end - at > (ptrdiff_t)sizeof entry &&
				memchr(at + sizeof entry, '\0', end - at - sizeof entry);
	     at += strlen(at) + 1) {
		memcpy(&entry, at, sizeof entry);
		at += sizeof entry;
		file = strcmp(at, "\xff") == 0 ? file : at;
		ARRAY_PUSH(*lines, (struct jit_line){ entry.address - shift - code,
						      MIN(entry.line, INT32_MAX), file });
	}
}

/* A function's lines come just before it, so they are not done with until it has come. */
static size_t read_records(const char *bytes, size_t size, bool is_v8, struct jit_map *map)
{
	struct dump_record record;
	struct {
		uint32_t pid, tid;
		uint64_t unused, address, size_or_new_address, index;
	} code;
	const char *lines_start = bytes, *lines_end = bytes;
	size_t at = 0;
	for (; size - at >= sizeof record; at += record.size) {
		memcpy(&record, bytes + at, sizeof record);
		if (record.size < sizeof record || record.size > size - at)
			break;
		const char *body = bytes + at + sizeof record, *end = bytes + at + record.size;
		if (record.kind == DEBUG_INFO) {
			lines_start = body;
			lines_end = end;
		}
		if (record.kind > CODE_MOVE || end - body <= (ptrdiff_t)sizeof code)
			continue;
		memcpy(&code, body, sizeof code);
		const char *name = body + sizeof code;
		line_list lines = { 0 };
		take_lines(lines_start, lines_end, code.address, is_v8 ? V8_LINE_SHIFT : 0, &lines);
		if (record.kind == CODE_MOVE)
			jit_map_move(map, code.address, code.size_or_new_address);
		else if (*name && memchr(name, '\0', end - name))
			jit_map_add(map, code.address, code.size_or_new_address, name, lines.items,
				    lines.count);
		free(lines.items);
		lines_start = lines_end = bytes;
	}
	return lines_start == bytes ? at : (size_t)(lines_start - bytes) - sizeof record;
}

void jit_file_read_on(int fd, struct jit_position *position, struct jit_map *map)
{
	struct stat file;
	struct dump_header header;
	if (fstat(fd, &file) != 0)
		return;
	if ((uint64_t)file.st_size < position->offset) /* It has been written anew. */
		position->offset = 0;
	if (!position->offset && pread(fd, &header, sizeof header, 0) == sizeof header &&
	    header.magic == DUMP_MAGIC)
		*position = (struct jit_position){ MAX(header.size, sizeof header), true,
						   header.padding == V8_PADDING };
	uint64_t end = MIN((uint64_t)file.st_size, position->offset + MOST_AT_ONCE);
	for (size_t done = 1; done && position->offset < end; position->offset += done) {
		size_t wanted = MIN(end - position->offset, PIECE_BYTES);
		AUTO_FREE char *bytes = xreallocarray(NULL, wanted, 1);
		ssize_t size = pread(fd, bytes, wanted, (off_t)position->offset);
		done = size <= 0	   ? 0
		       : position->is_dump ? read_records(bytes, size, position->is_v8, map)
					   : read_lines(bytes, size, map);
		if (!done && size == PIECE_BYTES) /* Nothing sound follows such an entry. */
			done = end - position->offset;
	}
}
