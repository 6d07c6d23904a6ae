/* unwind/eh_frame_index.h: which function has which table in .eh_frame. */
#pragma once
#include "common/elf/elf_image.h"

struct index_entry {
	int32_t function, table; /* Both count from the header. */
};

struct eh_frame_index {
	uint64_t header;	     /* An ELF address. */
	struct index_entry *entries; /* By function. The caller frees them. */
	size_t entry_count;
};

/* It has no entries if the file has no tables, or damaged ones. */
struct eh_frame_index eh_frame_index_read(struct elf_image *file);
