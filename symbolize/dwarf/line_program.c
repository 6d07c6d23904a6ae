#include "symbolize/dwarf/line_program.h"

#include "common/cleanup.h"
#include "symbolize/names/printable.h"
#include "symbolize/names/source_path.h"

#include <dwarf.h>
#include <string.h>

/* Reading past the end gives zeros, and marks it. */
struct cursor {
	const uint8_t *at, *end;
	bool is_damaged;
};

struct header {
	const struct line_sections *sections;
	const char *unit_directory;
	unsigned version, offset_size, instruction_size, line_range, first_special;
	int line_base;
	bool starts_as_statement;
	const uint8_t *operand_counts; /* From opcode 1 on. */
	ARRAY(const char *) directories;
};

static bool has_more(const struct cursor *in)
{
	return !in->is_damaged && in->at < in->end;
}

static struct cursor take_part(struct cursor *in, uint64_t size)
{
	in->is_damaged |= size > (uint64_t)(in->end - in->at);
	const uint8_t *start = in->is_damaged ? in->end : in->at;
	in->at = in->is_damaged ? in->end : start + size;
	return (struct cursor){ start, in->at, in->is_damaged };
}

static uint64_t take_fixed(struct cursor *in, size_t size)
{
	struct cursor part = take_part(in, size);
	uint64_t value = 0;
	while (part.end > part.at)
		value = value << 8 | *--part.end;
	return value;
}

static uint64_t take_leb128(struct cursor *in, bool is_signed)
{
	uint64_t value = 0, byte;
	unsigned shift = 0;
	do {
		byte = take_fixed(in, 1);
		value |= shift < 64 ? (byte & 0x7f) << shift : 0;
		shift += 7;
	} while (byte & 0x80);
	return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

static const char *take_string(struct cursor *in)
{
	const char *text = (const char *)in->at;
	return take_part(in, strnlen(text, in->end - in->at) + 1).is_damaged ? "" : text;
}

static const char *string_at(struct elf_bytes table, uint64_t offset)
{
	if (offset >= table.size)
		return "";
	return take_string(&(struct cursor){ table.data + offset, table.data + table.size, false });
}

struct value {
	const char *text;
	uint64_t number;
};

static struct value take_value(struct cursor *in, const struct header *header, uint64_t form)
{
	const struct line_sections *sections = header->sections;
	switch (form) {
	case DW_FORM_string:
		return (struct value){ take_string(in), 0 };
	case DW_FORM_line_strp:
	case DW_FORM_strp:
		return (struct value){ string_at(form == DW_FORM_strp ? sections->str
								      : sections->line_str,
						 take_fixed(in, header->offset_size)),
				       0 };
	case DW_FORM_udata:
		return (struct value){ "", take_leb128(in, false) };
	case DW_FORM_data1:
		return (struct value){ "", take_fixed(in, 1) };
	case DW_FORM_data2:
		return (struct value){ "", take_fixed(in, 2) };
	case DW_FORM_data4:
		return (struct value){ "", take_fixed(in, 4) };
	case DW_FORM_data8:
		return (struct value){ "", take_fixed(in, 8) };
	case DW_FORM_data16:
		return (struct value){ "", take_fixed(in, 16) };
	case DW_FORM_block:
		take_part(in, take_leb128(in, false));
		return (struct value){ "", 0 };
	default:
		in->is_damaged = true;
		return (struct value){ "", 0 };
	}
}

/* Names such as <built-in> and <stdin> are no files. */
static char *path_of(const struct header *header, const char *name, uint64_t directory)
{
	if (directory >= header->directories.count || !*name || *name == '<')
		return NULL;
	const char *folder = header->directories.items[directory];
	AUTO_FREE char *joined =
		*name != '/' && *folder ? xasprintf("%s/%s", folder, name) : xstrdup(name);
	AUTO_FREE char *path = source_path(header->unit_directory, joined);
	return is_printable(path) ? TAKE(path) : NULL;
}

/* DWARF 5's list of directories, or with `files` that of files. */
static void read_entries(struct cursor *in, struct header *header, struct line_program *files)
{
	unsigned field_count = take_fixed(in, 1);
	struct cursor fields = *in;
	for (unsigned i = 0; i < 2 * field_count; i++)
		take_leb128(in, false);
	for (uint64_t left = take_leb128(in, false); left && field_count && has_more(in); left--) {
		struct cursor field = fields;
		struct value entry = { "", 0 };
		for (unsigned i = 0; i < field_count; i++) {
			uint64_t meaning = take_leb128(&field, false);
			struct value value = take_value(in, header, take_leb128(&field, false));
			if (meaning == DW_LNCT_path)
				entry.text = value.text;
			else if (meaning == DW_LNCT_directory_index)
				entry.number = value.number;
		}
		if (files)
			ARRAY_PUSH(files->paths, path_of(header, entry.text, entry.number));
		else
			ARRAY_PUSH(header->directories, entry.text);
	}
}

static void read_entries_before_5(struct cursor *in, struct header *header,
				  struct line_program *out)
{
	ARRAY_PUSH(header->directories, "");
	for (const char *name; *(name = take_string(in));)
		ARRAY_PUSH(header->directories, name);
	ARRAY_PUSH(out->paths, NULL);
	for (const char *name; *(name = take_string(in));) {
		ARRAY_PUSH(out->paths, path_of(header, name, take_leb128(in, false)));
		take_leb128(in, false); /* Its time and size. */
		take_leb128(in, false);
	}
}

static bool read_header(struct cursor *unit, struct header *header, struct line_program *out)
{
	header->version = take_fixed(unit, 2);
	if (header->version >= 5)
		take_part(unit, 2); /* The sizes of addresses and of segment selectors. */
	struct cursor in = take_part(unit, take_fixed(unit, header->offset_size));
	header->instruction_size = take_fixed(&in, 1);
	if (header->version >= 4)
		take_part(&in, 1); /* Operations per instruction. */
	header->starts_as_statement = take_fixed(&in, 1);
	header->line_base = (int)(take_fixed(&in, 1) ^ 0x80) - 0x80;
	header->line_range = take_fixed(&in, 1);
	header->first_special = take_fixed(&in, 1);
	header->operand_counts = take_part(&in, header->first_special - 1).at;
	if (header->version >= 5) {
		read_entries(&in, header, NULL);
		read_entries(&in, header, out);
	} else {
		read_entries_before_5(&in, header, out);
	}
	free(header->directories.items);
	return !in.is_damaged && header->line_range && header->version >= 2 && header->version <= 5;
}

static void end_sequence(struct line_program *out, size_t first_row, uint64_t end)
{
	const struct line_row *rows = out->rows.items;
	while (out->rows.count > first_row && rows[out->rows.count - 1].address >= end)
		out->rows.count--;
	for (size_t i = first_row + 1; i < out->rows.count; i++)
		if (rows[i].address < rows[i - 1].address)
			out->rows.count = first_row;
	if (out->rows.count > first_row)
		ARRAY_PUSH(out->sequences,
			   (struct line_sequence){ first_row, out->rows.count - first_row, end });
}

static void run_standard(struct cursor *in, const struct header *header, unsigned opcode,
			 struct line_row *row)
{
	switch (opcode) {
	case DW_LNS_advance_pc:
		row->address += take_leb128(in, false) * header->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += take_leb128(in, true);
		break;
	case DW_LNS_set_file:
		row->file = take_leb128(in, false);
		break;
	case DW_LNS_negate_stmt:
		row->is_statement = !row->is_statement;
		break;
	case DW_LNS_set_prologue_end:
		row->ends_prologue = true;
		break;
	case DW_LNS_const_add_pc:
		row->address += (uint64_t)(UINT8_MAX - header->first_special) / header->line_range *
				header->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += take_fixed(in, 2);
		break;
	default:
		for (unsigned left = header->operand_counts[opcode - 1]; left; left--)
			take_leb128(in, false);
	}
}

static void run_sequence(struct cursor *in, const struct header *header, struct line_program *out)
{
	struct line_row row = { .file = 1, .line = 1, .is_statement = header->starts_as_statement };
	size_t first_row = out->rows.count;
	while (has_more(in)) {
		unsigned opcode = *in->at++;
		if (opcode >= header->first_special) {
			unsigned steps = opcode - header->first_special;
			row.address +=
				(uint64_t)steps / header->line_range * header->instruction_size;
			row.line += header->line_base + steps % header->line_range;
			ARRAY_PUSH(out->rows, row);
			row.ends_prologue = false;
		} else if (opcode == DW_LNS_copy) {
			ARRAY_PUSH(out->rows, row);
			row.ends_prologue = false;
		} else if (opcode) {
			run_standard(in, header, opcode, &row);
		} else {
			struct cursor operands = take_part(in, take_leb128(in, false));
			uint64_t extended = take_fixed(&operands, 1);
			if (extended == DW_LNE_set_address)
				row.address = take_fixed(&operands, operands.end - operands.at);
			if (extended == DW_LNE_end_sequence) {
				end_sequence(out, first_row, row.address);
				return;
			}
		}
	}
}

bool line_program_read(const struct line_sections *sections, uint64_t offset, const char *directory,
		       struct line_program *out)
{
	*out = (struct line_program){ 0 };
	if (offset >= sections->line.size)
		return false;
	struct cursor in = { sections->line.data + offset,
			     sections->line.data + sections->line.size, false };
	struct header header = { .sections = sections, .unit_directory = directory };
	uint64_t size = take_fixed(&in, 4);
	header.offset_size = size == UINT32_MAX ? 8 : 4;
	struct cursor unit = take_part(&in, size == UINT32_MAX ? take_fixed(&in, 8) : size);
	if (!read_header(&unit, &header, out))
		return false;
	while (has_more(&unit))
		run_sequence(&unit, &header, out);
	return !unit.is_damaged;
}

void line_program_free(struct line_program *program)
{
	ARRAY_FOREACH(path, program->paths)
		free(*path);
	free(program->paths.items);
	free(program->rows.items);
	free(program->sequences.items);
}
