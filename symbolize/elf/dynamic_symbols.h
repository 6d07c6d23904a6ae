/* symbolize/elf/dynamic_symbols.h: finds the dynamic symbol table the way the loader does, through
 * PT_DYNAMIC, so that no section headers are needed. */
#pragma once
#include "symbolize/elf/elf_file.h"

/* Borrowed from the file. Any may be NULL. */
struct elf_symbols {
	Elf_Data *symbols, *strings, *versions;
};

struct elf_symbols dynamic_symbols_find(const struct elf_file *file);
