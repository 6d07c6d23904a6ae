/* symbolize/elf/variables.h: the variable that lies at an address, as a lock's name. */
#pragma once
#include "symbolize/elf/elf_file.h"

/* By the dynamic symbols of `program` and the .symtab of `full`, which may be the same file. In a
 * large variable, the offset follows the name. The caller frees it; NULL if there is none. */
char *variable_name_at(const struct elf_file *program, const struct elf_file *full,
		       uint64_t elf_addr);
