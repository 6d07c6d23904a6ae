#include "daemon/collector/code/scripts.h"

#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "interpreters/interpreter.h"

enum { MOST_BYTES = 32 << 20 }; /* Then new code is unknown. A program may make it without end. */

struct code {
	char *name, *file;
	unsigned first_line;
	struct address_map frames; /* By offset. */
	size_t lines_size;
	uint8_t lines[];
};

static void keep(void *frame)
{
	(void)frame;
}

static void free_code(void *context)
{
	struct code *code = context;
	address_map_free(&code->frames, keep);
	free(code->name);
	free(code->file);
	free(code);
}

void scripts_free(struct scripts *scripts)
{
	address_map_free(&scripts->codes, free_code);
	binary_release(scripts->lines);
	*scripts = (struct scripts){ 0 };
}

static void search(struct binary *binary)
{
	struct elf_image *file;
	struct error problem;
	binary->was_searched = true;
	if (binary->fd < 0 || !elf_image_open(binary->fd, &file, &problem))
		return;
	if (interpreter_find(file, &binary->interpreter, &problem) && !binary->interpreter.kind)
		binary->interpreter_problem = xstrdup(problem.message);
	elf_image_close(file);
}

const char *scripts_meet_module(struct scripts *scripts, struct binary *binary, uint64_t bias)
{
	if (!binary->was_searched)
		search(binary);
	if (scripts->interpreter.kind)
		return NULL;
	if (binary->interpreter.kind) {
		interpreter_publish(&scripts->interpreter, &binary->interpreter);
		scripts->interpreter.state += bias;
		scripts->home = binary;
	}
	return binary->interpreter_problem;
}

bool scripts_have_code(const struct scripts *scripts, uint64_t key)
{
	return scripts->bytes > MOST_BYTES || address_map_find(&scripts->codes, key);
}

/* As UTF-8. A byte of a path that is not text comes as a lone surrogate, and goes back. */
static char *text_of(const uint8_t *bytes, struct script_text part)
{
	enum { ESCAPED = 0xdc80, HIGHEST = 0x10ffff };
	char *text = xcalloc(2 * (size_t)part.size + 1, 1), *to = text;
	for (size_t at = 0; at + part.width <= part.size; at += part.width) {
		uint32_t point = 0;
		memcpy(&point, bytes + at, part.width);
		point = point && point <= HIGHEST ? point : '?';
		int more = point - ESCAPED < 0x80
				   ? 0
				   : (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
		*to++ = (char)(more ? 0xff80 >> more | point >> 6 * more : point);
		while (more--)
			*to++ = (char)(0x80 | (point >> 6 * more & 0x3f));
	}
	return text;
}

bool scripts_add_code(struct scripts *scripts, const struct wire_script_code *record, size_t size)
{
	const struct script_text *parts = record->function.parts;
	const uint8_t *starts[SCRIPT_PARTS + 1] = { record->bytes };
	size_t needed = sizeof *record;
	for (size_t i = 0; i < SCRIPT_PARTS; i++) {
		needed += parts[i].size;
		if (needed > size || !parts[i].width || parts[i].width > sizeof(uint32_t))
			return false;
		starts[i + 1] = starts[i] + parts[i].size;
	}
	if (!record->function.code || scripts_have_code(scripts, record->function.code))
		return true;
	struct code *code = xcalloc(1, sizeof *code + parts[SCRIPT_LINES].size);
	code->name = text_of(starts[SCRIPT_NAME], parts[SCRIPT_NAME]);
	code->file = text_of(starts[SCRIPT_FILE], parts[SCRIPT_FILE]);
	code->first_line = MIN(record->function.first_line, INT32_MAX);
	code->lines_size = parts[SCRIPT_LINES].size;
	memcpy(code->lines, starts[SCRIPT_LINES], code->lines_size);
	address_map_add(&scripts->codes, record->function.code, code);
	scripts->bytes += 2 * needed + sizeof *code;
	return true;
}

static struct frame *frame_of_line(struct scripts *scripts, uint64_t key, const struct code *code,
				   unsigned line)
{
	scripts->lines = scripts->lines ?: binary_for_generated_code();
	struct frame *frame = binary_find_frame(scripts->lines, key + line);
	if (frame)
		return frame;
	frame = binary_add_frame(scripts->lines, key + line, FRAME_SCRIPT, 0);
	ARRAY_PUSH(frame->names, (struct source_name){ .function = xstrdup(code->name),
						       .file = xstrdup(code->file),
						       .line = line,
						       .start_line = code->first_line });
	scripts->bytes += sizeof *frame + strlen(code->name) + strlen(code->file);
	return frame;
}

struct frame *scripts_frame(struct scripts *scripts, struct script_frame frame)
{
	struct code *code = address_map_find(&scripts->codes, frame.code);
	if (!code)
		return marker_frame(frame.code == SCRIPT_OMITTED ? MARKER_OMITTED
								 : MARKER_NO_SCRIPT);
	struct frame *found = address_map_find(&code->frames, frame.offset);
	if (found)
		return found;
	found = frame_of_line(scripts, frame.code, code,
			      interpreter_line_at(&scripts->interpreter, code->lines,
						  code->lines_size, code->first_line,
						  frame.offset));
	if (scripts->bytes <= MOST_BYTES) {
		address_map_add(&code->frames, frame.offset, found);
		scripts->bytes += 2 * sizeof(struct address_slot);
	}
	return found;
}
