/* symbolize/dwarf/dwarf_file.h: opens a file's DWARF for libdw. */
#pragma once
#include "symbolize/dwarf/dwarf_image.h"

#include <elfutils/libdw.h>

/* Starts zeroed. */
struct dwarf_file {
	Dwarf *dwarf;
	struct dwarf_image image;
	Elf *elf; /* Of the image. */
};

bool dwarf_file_is_in(const struct elf_file *file);

/* Leaves `dwarf` NULL if it cannot be read. `file` must outlive it. */
void dwarf_file_open(struct dwarf_file *opened, const struct elf_file *file, struct error *problem);
void dwarf_file_close(struct dwarf_file *opened);
