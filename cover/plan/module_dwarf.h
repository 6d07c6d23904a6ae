/* cover/plan/module_dwarf.h: a module's DWARF and symbols, wherever they are kept. */
#pragma once
#include "symbolize/dwarf/dwarf_file.h"
#include "symbolize/dwarf/function_names.h"
#include "symbolize/dwarf/line_program.h"
#include "symbolize/elf/range_table.h"

struct module_dwarf {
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
bool module_dwarf_open(struct module_dwarf *info, struct elf_file *program);
void module_dwarf_close(struct module_dwarf *info);

/* Whether a section of instructions holds all of the range. */
bool module_dwarf_is_code(const struct module_dwarf *info, uint64_t start, uint64_t end);
/* The bytes of such a range, until *info is closed; NULL if it is none. */
const uint8_t *module_dwarf_code(const struct module_dwarf *info, uint64_t start, uint64_t end);
