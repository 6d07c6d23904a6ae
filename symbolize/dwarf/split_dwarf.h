/* symbolize/dwarf/split_dwarf.h: lets libdw find what -gsplit-dwarf has moved out of a module. It
 * seeks the .dwp package and the .dwo files by the path of the file that it reads, and an image in
 * memory has none. */
#pragma once
#include "symbolize/dwarf/dwarf_file.h"

/* If `opened`, which is from `file`, has split units, opens it again under a path that leads to
 * them. `file` is the program or its debug file. Other DWARF stays as it is. */
void split_dwarf_connect(struct dwarf_file *opened, const struct elf_file *file,
			 const struct elf_file *program, struct error *problem);
