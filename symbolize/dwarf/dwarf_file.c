#include "symbolize/dwarf/dwarf_file.h"
#include "symbolize/elf/problem.h"

#include <stdlib.h>

bool dwarf_file_is_in(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

void dwarf_file_open(struct dwarf_file *opened, const struct elf_file *file, struct error *problem)
{
	struct error err;
	if (!dwarf_image_build(file, &opened->image, &err)) {
		NOTE_PROBLEM(problem, "%s", err.message);
		return;
	}
	opened->elf = elf_memory((char *)opened->image.data, opened->image.size);
	opened->dwarf = opened->elf ? dwarf_begin_elf(opened->elf, DWARF_C_READ, NULL) : NULL;
	if (!opened->dwarf)
		NOTE_PROBLEM(problem, "cannot read the debug information of %s: %s", file->path,
			     opened->elf ? dwarf_errmsg(-1) : elf_errmsg(-1));
}

void dwarf_file_close(struct dwarf_file *opened)
{
	dwarf_end(opened->dwarf);
	elf_end(opened->elf);
	free(opened->image.data);
}
