/* symbolize/dwarf/function_names.h: decides what each function is called, from DWARF and symbols,
 * so that it has one name whether it is inlined or not. */
#pragma once
#include "symbolize/dwarf/die.h"
#include "symbolize/elf/plt.h"
#include "symbolize/names/demangle.h"

struct function_names;

struct elf_function {
	struct function_name name;
	unsigned start_line;
};

/* `symbols` must outlive the result, which owns every function that the calls below return. */
struct function_names *function_names_new(struct symbol_table *symbols);
void function_names_free(struct function_names *names);

const struct elf_function *function_of_symbol(struct function_names *names,
					      const struct symbol *symbol);
const struct elf_function *function_of_stub(struct function_names *names,
					    const struct plt_stub *stub);

/* `call` is an inlined subroutine. The name is unknown if its origin is missing. */
const struct elf_function *function_of_inlined(struct function_names *names, Dwarf_Die *call);
/* `aliases` are the symbols that cover the same code. They win where DWARF contradicts them. */
const struct elf_function *function_of_subprogram(struct function_names *names,
						  Dwarf_Die *subprogram, struct aliases aliases);
