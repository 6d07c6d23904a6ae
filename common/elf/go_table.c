#include "common/elf/go_table.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

#define MAGIC_1_18 UINT32_C(0xfffffff0)
#define MAGIC_1_20 UINT32_C(0xfffffff1)

enum { WORD = sizeof(uint64_t), LONGEST_SEARCH = 256 << 20, MOST_RUNS = 1 << 20 };

struct header {
	uint32_t magic;
	uint8_t zeros[2], quantum, word_size;
	uint64_t function_count, file_count, text;
	uint64_t names, units, files, runs, functions; /* Each counts from the header. */
};

/* Words of the runtime's description of the module, and 2 more for the second from Go 1.20 on. */
enum { MODULE_NAMES = 1, MODULE_TEXT = 22, MODULE_FUNCTION_DATA = 38 };
/* The 32-bit fields of a function's record. Go 1.18 lacks the last. A word of flags follows. */
enum { NAME = 1, FRAME_SIZES = 4, FILES, LINES, RUN_COUNT, UNIT, START_LINE };
enum { RUN_OF_INLINING = 2, DATA_OF_INLINING = 3 };

struct go_table {
	struct elf_image *file;
	uint64_t address, function_data; /* The second is 0 if unknown. */
	struct header header;
};

static uint64_t read_number(const struct go_table *table, uint64_t address, size_t size)
{
	uint64_t number = 0;
	return elf_image_read(table->file, address, &number, size) ? number : 0;
}

static uint32_t entry_of(const struct go_table *table, uint64_t array, uint64_t index)
{
	return read_number(table, array + index * sizeof(uint32_t), sizeof(uint32_t));
}

static bool is_since_1_20(const struct go_table *table)
{
	return table->header.magic == MAGIC_1_20;
}

static bool take_header(struct go_table *table, uint64_t address)
{
	struct header *header = &table->header;
	table->address = address;
	return elf_image_read(table->file, address, header, sizeof *header) &&
	       (header->magic == MAGIC_1_18 || header->magic == MAGIC_1_20) && !header->zeros[0] &&
	       header->quantum == 1 && header->word_size == WORD &&
	       header->function_count <= INT32_MAX && header->names < header->units &&
	       header->units < header->functions;
}

/* A C linker merges it into another section. */
static bool find_header(struct go_table *table)
{
	Elf64_Shdr section;
	if (elf_image_find_section(table->file, ".gopclntab", &section) ||
	    elf_image_find_section(table->file, ".data.rel.ro.gopclntab", &section))
		return take_header(table, section.sh_addr);
	if (!elf_image_find_section(table->file, ".go.buildinfo", &section) ||
	    !elf_image_find_section(table->file, ".data.rel.ro", &section))
		return false;
	for (uint64_t at = 0; at < MIN(section.sh_size, LONGEST_SEARCH); at += WORD)
		if ((entry_of(table, section.sh_addr + at, 0) | 1) == MAGIC_1_20 &&
		    take_header(table, section.sh_addr + at))
			return true;
	return false;
}

static void find_module(struct go_table *table)
{
	Elf64_Shdr section;
	if (!elf_image_find_section(table->file, ".go.module", &section) &&
	    !elf_image_find_section(table->file, ".noptrdata", &section))
		return;
	for (uint64_t at = section.sh_addr;
	     at - section.sh_addr < MIN(section.sh_size, LONGEST_SEARCH); at += WORD) {
		if (read_number(table, at, WORD) != table->address ||
		    read_number(table, at + (uint64_t)MODULE_NAMES * WORD, WORD) !=
			    table->address + table->header.names)
			continue;
		uint64_t data_at = MODULE_FUNCTION_DATA + 2 * is_since_1_20(table);
		table->header.text = read_number(table, at + (uint64_t)MODULE_TEXT * WORD, WORD);
		table->function_data = read_number(table, at + data_at * WORD, WORD);
		return;
	}
}

struct go_table *go_table_open(struct elf_image *file)
{
	struct go_table table = { .file = file };
	if (!find_header(&table))
		return NULL;
	find_module(&table);
	return table.header.text ? xmemdup(&table, sizeof table) : NULL;
}

void go_table_close(struct go_table *table)
{
	free(table);
}

static uint64_t flags_at(const struct go_table *table, const struct go_function *function)
{
	return function->record + (START_LINE + is_since_1_20(table)) * sizeof(uint32_t);
}

/* The list has a start and a record for each function, and then the last one's end. */
bool go_table_find(const struct go_table *table, uint64_t elf_addr, struct go_function *out)
{
	uint64_t list = table->address + table->header.functions, text = table->header.text;
	uint64_t low = 0, high = table->header.function_count;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;
		*(text + entry_of(table, list, 2 * middle) <= elf_addr ? &low : &high) = middle;
	}
	*out = (struct go_function){ text + entry_of(table, list, 2 * low),
				     text + entry_of(table, list, 2 * high),
				     .record = list + entry_of(table, list, 2 * low + 1) };
	out->flags = read_number(table, flags_at(table, out) + 1, 1);
	return elf_addr >= out->start && elf_addr < out->end;
}

static bool read_text(const struct go_table *table, uint64_t address, char out[GO_LONGEST_TEXT])
{
	size_t length = 0;
	while (length < GO_LONGEST_TEXT - 1 &&
	       (out[length] = (char)read_number(table, address + length, 1)))
		length++;
	out[length] = '\0';
	return length;
}

bool go_function_name(const struct go_table *table, const struct go_function *function,
		      char out[GO_LONGEST_TEXT])
{
	return read_text(table,
			 table->address + table->header.names +
				 entry_of(table, function->record, NAME),
			 out);
}

static struct go_run start_run(const struct go_table *table, const struct go_function *function,
			       uint32_t offset)
{
	uint64_t first = offset ? table->address + table->header.runs + offset : 0;
	return (struct go_run){ function->start, function->start, -1, first, first };
}

struct go_run go_frame_sizes(const struct go_table *table, const struct go_function *function)
{
	return start_run(table, function, entry_of(table, function->record, FRAME_SIZES));
}

static uint32_t take_varint(const struct go_table *table, uint64_t *address)
{
	uint32_t number = 0, byte = 0x80;
	for (unsigned shift = 0; shift < 32 && byte & 0x80; shift += 7) {
		byte = read_number(table, (*address)++, 1);
		number |= (byte & 0x7f) << shift;
	}
	return number;
}

bool go_run_advance(const struct go_table *table, struct go_run *run)
{
	bool is_first = run->next == run->first;
	uint32_t step = run->first ? take_varint(table, &run->next) : 0;
	if (!run->first || (!step && !is_first) || run->next - run->first > MOST_RUNS)
		return false;
	run->value = (int32_t)((uint32_t)run->value + (step % 2 ? ~(step / 2) : step / 2));
	run->start = run->end;
	run->end += take_varint(table, &run->next);
	return true;
}

/* -1 if there is none. */
static int32_t value_at(const struct go_table *table, const struct go_function *function,
			uint32_t offset, uint64_t elf_addr)
{
	for (struct go_run run = start_run(table, function, offset); go_run_advance(table, &run);)
		if (elf_addr < run.end)
			return run.value;
	return -1;
}

static void read_place(const struct go_table *table, const struct go_function *function,
		       uint64_t elf_addr, struct go_frame *out)
{
	int32_t file = value_at(table, function, entry_of(table, function->record, FILES),
				elf_addr),
		line = value_at(table, function, entry_of(table, function->record, LINES),
				elf_addr);
	uint32_t name =
		file < 0 ? UINT32_MAX
			 : entry_of(table, table->address + table->header.units,
				    (uint64_t)entry_of(table, function->record, UNIT) + file);
	out->file[0] = '\0';
	if (name != UINT32_MAX)
		read_text(table, table->address + table->header.files + name, out->file);
	out->line = out->file[0] ? MAX(line, 0) : 0;
}

/* The address of the record of the call that is inlined there, or 0. */
static uint64_t inlined_call_at(const struct go_table *table, const struct go_function *function,
				uint64_t elf_addr)
{
	uint64_t flags = flags_at(table, function), runs = flags + sizeof(uint32_t),
		 run_count = entry_of(table, function->record, RUN_COUNT);
	if (!table->function_data || run_count <= RUN_OF_INLINING ||
	    read_number(table, flags + 3, 1) <= DATA_OF_INLINING)
		return 0;
	uint32_t calls = entry_of(table, runs, run_count + DATA_OF_INLINING);
	int32_t index = value_at(table, function, entry_of(table, runs, RUN_OF_INLINING), elf_addr);
	return calls == UINT32_MAX || index < 0
		       ? 0
		       : table->function_data + calls +
				 (uint64_t)index * (is_since_1_20(table) ? 16 : 20);
}

size_t go_table_frames(const struct go_table *table, uint64_t elf_addr, struct go_frame *out)
{
	struct go_function function;
	if (!go_table_find(table, elf_addr, &function))
		return 0;
	size_t count = 0,
	       name_at = is_since_1_20(table) ? 1 : 3; /* Its caller's address follows. */
	for (uint64_t call;
	     count < GO_MOST_INLINED - 1 && (call = inlined_call_at(table, &function, elf_addr));
	     count++) {
		if (!read_text(table,
			       table->address + table->header.names +
				       entry_of(table, call, name_at),
			       out[count].name))
			return 0;
		read_place(table, &function, elf_addr, &out[count]);
		out[count].start_line =
			is_since_1_20(table) ? entry_of(table, call, name_at + 2) : 0;
		elf_addr = function.start + entry_of(table, call, name_at + 1);
	}
	read_place(table, &function, elf_addr, &out[count]);
	out[count].start_line =
		is_since_1_20(table) ? entry_of(table, function.record, START_LINE) : 0;
	return go_function_name(table, &function, out[count].name) ? count + 1 : 0;
}
