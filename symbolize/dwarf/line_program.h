/* symbolize/dwarf/line_program.h: runs a unit's DWARF line program, and keeps its sequences apart.
 * libdw sorts all rows into one list, in which those of discarded code lie among the real ones. A
 * breakpoint at such a row would fall inside an instruction. */
#pragma once
#include "symbolize/elf/elf_file.h"

struct line_sections {
	struct elf_bytes line, line_str, str;
};

struct line_row {
	uint64_t address;
	uint32_t file, line; /* The first indexes `paths`, unless it is damaged. */
	bool is_statement, ends_prologue;
};

/* Adjacent code. Its rows ascend, and all lie before `end`. */
struct line_sequence {
	size_t first_row, row_count;
	uint64_t end;
};

struct line_program {
	ARRAY(char *) paths; /* By file number; NULL if unknown. */
	ARRAY(struct line_row) rows;
	ARRAY(struct line_sequence) sequences;
};

/* `directory` is where the unit was compiled, or NULL. False if the program is damaged. Either way
 * the caller frees *out. */
bool line_program_read(const struct line_sections *sections, uint64_t offset, const char *directory,
		       struct line_program *out);
void line_program_free(struct line_program *program);
