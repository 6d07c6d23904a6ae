/* cover/debug_info.h: a module's DWARF and symbols, wherever they are kept. */
#pragma once
#include "cover/line_program.h"
#include "symbolize/dwarf_file.h"
#include "symbolize/function_names.h"
#include "symbolize/range_table.h"

struct debug_info {
	struct elf_file *program;		/* Borrowed. */
	struct elf_file *detached, *supplement; /* Each NULL if there is none. */
	struct dwarf_file main, shared;
	struct line_sections sections;
	struct range_table code; /* Values are numbers of sections. */
	struct symbol_table *symbols;
	struct function_names *names;
	struct error problem; /* Empty unless something is damaged or mismatched. */
};

/* False if there is no DWARF. Either way the caller closes *info. */
bool debug_info_open(struct debug_info *info, struct elf_file *program);
void debug_info_close(struct debug_info *info);

/* Whether a section of instructions holds all of the range. */
bool debug_info_is_code(const struct debug_info *info, uint64_t start, uint64_t end);
/* The bytes of such a range, until *info is closed; NULL if it is none. */
const uint8_t *debug_info_code(const struct debug_info *info, uint64_t start, uint64_t end);
