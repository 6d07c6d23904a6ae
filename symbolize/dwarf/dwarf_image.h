/* symbolize/dwarf/dwarf_image.h: an ELF file in memory, with just the debug sections that lookups
 * need, unpacked. libdw would unpack them all, more slowly, lacks zstd before 0.189, and would
 * follow links to further files without checking what it finds. */
#pragma once
#include "symbolize/elf/elf_file.h"

enum dwarf_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_LINE,
	DEBUG_STR,
	DEBUG_LINE_STR,
	DEBUG_ADDR,
	DEBUG_STR_OFFSETS,
	DEBUG_RANGES,
	DEBUG_RNGLISTS,
	DEBUG_SECTION_COUNT
};

struct dwarf_image {
	uint8_t *data; /* Its owner frees it. */
	size_t size;
	struct elf_bytes sections[DEBUG_SECTION_COUNT]; /* Within `data`. */
};

MUST_CHECK bool dwarf_image_build(const struct elf_file *file, struct dwarf_image *out,
				  struct error *err);
