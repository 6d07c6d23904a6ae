/* symbolize/dwarf_file.h: opens a file's DWARF for libdw, with only the sections that lookups
 * need, unpacked beforehand. libdw would unpack them all, more slowly, and it lacks zstd. */
#pragma once
#include "symbolize/elf_file.h"

#include <elfutils/libdw.h>

/* Starts zeroed. */
struct dwarf_file {
	Dwarf *dwarf;
	ARRAY(void *) sections;
};

bool dwarf_file_is_in(const struct elf_file *file);

/* Leaves `dwarf` NULL if it cannot be read. `file` must outlive it, and loses its view of the
 * other debug sections, links to further files included. */
void dwarf_file_open(struct dwarf_file *opened, struct elf_file *file, struct error *problem);
void dwarf_file_close(struct dwarf_file *opened);
