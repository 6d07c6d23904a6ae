#include "symbolize/cache/frame_page.h"

#include "common/cleanup.h"
#include "common/key_set.h"

#include <string.h>

enum { STRIDE = 64 };

/* A page is this header, then an array for each of its counts. A string is known by its offset, and
 * a frame by its index plus 1; for both, 0 is none. */
struct header {
	uint32_t row_count, frame_count, function_count, text_size;
	uint16_t row_at[FRAME_PAGE_SPAN /
			STRIDE]; /* A search would wait for memory at every step. */
};

struct page_row {
	uint32_t offset; /* In the page's code. The row holds up to the next. */
	uint32_t frame;	 /* The innermost. */
};

struct page_frame {
	uint32_t caller; /* Comes earlier in the array. */
	uint32_t function, line;
};

struct page_function {
	uint32_t name, signature, linkage_name, file, start_line;
};

struct parts {
	const struct page_row *rows;
	const struct page_frame *frames;
	const struct page_function *functions;
	const char *text;
};

struct builder {
	ARRAY(struct page_row) rows;
	ARRAY(struct page_frame) frames;
	ARRAY(struct page_function) functions;
	ARRAY(char) text;
	struct key_set frame_keys, function_keys, strings;
	ARRAY(uint32_t) string_offsets;
};

static void builder_free(struct builder *builder)
{
	free(builder->rows.items);
	free(builder->frames.items);
	free(builder->functions.items);
	free(builder->text.items);
	free(builder->string_offsets.items);
	key_set_free(&builder->frame_keys);
	key_set_free(&builder->function_keys);
	key_set_free(&builder->strings);
}

static uint32_t add_string(struct builder *builder, const char *string)
{
	if (!string)
		return 0;
	size_t size = strlen(string) + 1, offset = builder->text.count;
	struct key key = key_set_add(&builder->strings, string, size);
	if (key.number < builder->string_offsets.count)
		return builder->string_offsets.items[key.number];
	ARRAY_PUSH(builder->string_offsets, offset);
	builder->text.items =
		array_make_room(builder->text.items, &builder->text.capacity, offset + size, 1);
	memcpy(builder->text.items + offset, string, size);
	builder->text.count += size;
	return offset;
}

static uint32_t add_function(struct builder *builder, const struct source_frame *frame)
{
	/* Each function has its own copy of its name. */
	const char *identity[] = { frame->function, frame->file };
	struct key key = key_set_add(&builder->function_keys, identity, sizeof identity);
	if (key.is_new) {
		struct page_function function = { .start_line = frame->start_line };
		function.name = add_string(builder, frame->function);
		function.signature = add_string(builder, frame->signature);
		function.linkage_name = add_string(builder, frame->linkage_name);
		function.file = add_string(builder, frame->file);
		ARRAY_PUSH(builder->functions, function);
	}
	return key.number;
}

static uint32_t add_chain(struct builder *builder, const struct source_frame *frames, size_t count)
{
	uint32_t caller = 0;
	for (const struct source_frame *frame = frames; frame < frames + count; frame++) {
		struct page_frame added = { caller, add_function(builder, frame), frame->line };
		struct key key = key_set_add(&builder->frame_keys, &added, sizeof added);
		if (key.is_new)
			ARRAY_PUSH(builder->frames, added);
		caller = key.number + 1;
	}
	return caller;
}

static uint64_t size_of(const struct header *header)
{
	return sizeof *header + header->row_count * (uint64_t)sizeof(struct page_row) +
	       header->frame_count * (uint64_t)sizeof(struct page_frame) +
	       header->function_count * (uint64_t)sizeof(struct page_function) + header->text_size;
}

static void *put(void *to, const void *items, size_t size)
{
	return size ? mempcpy(to, items, size) : to;
}

void *frame_page_build(struct debug_info *info, uint64_t start, size_t *size)
{
	AUTO(builder_free) struct builder builder = { 0 };
	ARRAY_PUSH(builder.text, '\0');
	for (uint64_t offset = 0, until; offset < FRAME_PAGE_SPAN;
	     offset = MAX(until - start, offset + 1)) {
		struct source_frame frames[DWARF_INDEX_MAX_FRAMES];
		size_t count = debug_info_lookup(info, start + offset, frames, &until);
		uint32_t frame = add_chain(&builder, frames, count);
		if (!offset || frame != builder.rows.items[builder.rows.count - 1].frame)
			ARRAY_PUSH(builder.rows, (struct page_row){ offset, frame });
	}
	struct header header = { builder.rows.count,
				 builder.frames.count,
				 builder.functions.count,
				 builder.text.count,
				 { 0 } };
	for (uint32_t i = 0; i < header.row_count; i++) {
		uint32_t end = i + 1 < header.row_count ? builder.rows.items[i + 1].offset
							: FRAME_PAGE_SPAN;
		for (uint32_t at = align_up(builder.rows.items[i].offset, STRIDE); at < end;
		     at += STRIDE)
			header.row_at[at / STRIDE] = i;
	}
	*size = size_of(&header);
	void *page = xreallocarray(NULL, *size, 1), *end = put(page, &header, sizeof header);
	end = put(end, builder.rows.items, header.row_count * sizeof *builder.rows.items);
	end = put(end, builder.frames.items, header.frame_count * sizeof *builder.frames.items);
	end = put(end, builder.functions.items,
		  header.function_count * sizeof *builder.functions.items);
	put(end, builder.text.items, header.text_size);
	return page;
}

static struct parts parts_of(const struct header *header)
{
	struct parts parts = { .rows = (const void *)(header + 1) };
	parts.frames = (const void *)(parts.rows + header->row_count);
	parts.functions = (const void *)(parts.frames + header->frame_count);
	parts.text = (const void *)(parts.functions + header->function_count);
	return parts;
}

bool frame_page_is_valid(const void *page, size_t size)
{
	const struct header *header = page;
	if (size < sizeof *header || size != size_of(header) || !header->row_count ||
	    !header->text_size)
		return false;
	struct parts parts = parts_of(header);
	bool is_valid = parts.text[header->text_size - 1] == '\0';
	for (size_t i = 0; i < COUNT_OF(header->row_at); i++)
		is_valid &= header->row_at[i] < header->row_count;
	for (uint32_t i = 0; i < header->row_count; i++)
		is_valid &= parts.rows[i].frame <= header->frame_count;
	for (uint32_t i = 0; i < header->frame_count; i++)
		is_valid &= parts.frames[i].caller <= i &&
			    parts.frames[i].function < header->function_count;
	for (uint32_t i = 0; i < header->function_count; i++) {
		const struct page_function *function = &parts.functions[i];
		is_valid &= function->name && function->signature &&
			    MAX(function->name, function->signature) < header->text_size &&
			    MAX(function->linkage_name, function->file) < header->text_size;
	}
	return is_valid;
}

static const char *string_at(struct parts parts, uint32_t offset)
{
	return offset ? parts.text + offset : NULL;
}

size_t frame_page_lookup(const void *page, uint64_t elf_addr,
			 struct source_frame frames[DWARF_INDEX_MAX_FRAMES])
{
	const struct header *header = page;
	struct parts parts = parts_of(header);
	uint32_t offset = elf_addr % FRAME_PAGE_SPAN;
	const struct page_row *row = parts.rows + header->row_at[offset / STRIDE];
	while (row + 1 < parts.rows + header->row_count && row[1].offset <= offset)
		row++;

	uint32_t chain[DWARF_INDEX_MAX_FRAMES];
	size_t count = 0;
	for (uint32_t frame = row->frame; frame && count < COUNT_OF(chain);
	     frame = parts.frames[frame - 1].caller)
		chain[count++] = frame - 1;
	for (size_t i = 0; i < count; i++) {
		const struct page_frame *frame = &parts.frames[chain[count - 1 - i]];
		const struct page_function *function = &parts.functions[frame->function];
		frames[i] = (struct source_frame){
			.function = string_at(parts, function->name),
			.signature = string_at(parts, function->signature),
			.linkage_name = string_at(parts, function->linkage_name),
			.file = string_at(parts, function->file),
			.line = frame->line,
			.start_line = function->start_line,
		};
	}
	return count;
}
