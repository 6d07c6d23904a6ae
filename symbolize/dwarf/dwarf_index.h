/* symbolize/dwarf/dwarf_index.h: from an address to its source frames, by way of DWARF. */
#pragma once
#include "symbolize/dwarf/function_names.h"
#include "symbolize/dwarf/line_table.h"

struct dwarf_index;

struct located_function {
	const struct elf_function *function; /* Its name may be unknown. */
	struct source_line where;
};

enum { DWARF_INDEX_MAX_FRAMES = DIE_MAX_DEPTH };

/* The arguments must outlive the index. `path` names the file in problems. */
struct dwarf_index *dwarf_index_new(Dwarf *dwarf, const char *path, struct function_names *names,
				    struct error *problem);
void dwarf_index_free(struct dwarf_index *index); /* Accepts NULL. */

/* Stores the real function first, then the calls inlined into it, and returns how many.
 * `aliases` are the symbols that cover the address. Lowers *until to where the answer may
 * change. */
size_t dwarf_index_find(struct dwarf_index *index, uint64_t elf_addr, struct aliases aliases,
			struct located_function frames[DWARF_INDEX_MAX_FRAMES], uint64_t *until);
/* Whether lookups have met a unit that is in a file of its own. */
bool dwarf_index_is_split(const struct dwarf_index *index);
