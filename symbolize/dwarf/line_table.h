/* symbolize/dwarf/line_table.h: the source lines and file names of one compilation unit. */
#pragma once
#include "symbolize/dwarf/die.h"
#include "symbolize/elf/range_table.h"

/* Starts zeroed, and then knows no line. */
struct line_table {
	Dwarf_Lines *rows;
	Dwarf_Files *files;
	size_t row_count, file_count;
	char **paths; /* For each file, once it has been asked for. */
	const char *directory;
	unsigned first_file;
};

struct source_line {
	const char *file; /* Borrowed from the table; NULL if unknown. */
	unsigned line;
};

/* False if the unit's table is damaged. */
bool line_table_read(struct line_table *table, Dwarf_Die *unit);
void line_table_free(struct line_table *table);

const char *line_table_file(struct line_table *table, uint64_t index);
/* Lowers *until to the next row. */
struct source_line line_table_find(struct line_table *table, uint64_t elf_addr, uint64_t *until);

/* Whether the rows of several functions end at `end`, as when the linker has folded them. */
bool line_table_is_folded(const struct line_table *table, uint64_t end);
/* Among folded functions' rows, picks that of the function which starts at `start_line`. */
struct source_line line_table_find_folded(struct line_table *table, uint64_t elf_addr,
					  unsigned start_line);
