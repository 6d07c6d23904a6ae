/* symbolize/elf/plt.h: the stubs through which a module calls functions that the loader binds. */
#pragma once
#include "symbolize/elf/symbol_table.h"

struct plt_stub {
	uint64_t start;
	const char *target; /* A symbol's name, borrowed from the files. */
};

/* True if `elf_addr` is in a stub whose target is known. Lowers *until to where that may change. */
bool plt_find_stub(const struct elf_file *file, const struct symbol_table *symbols,
		   uint64_t elf_addr, struct plt_stub *stub, uint64_t *until);
