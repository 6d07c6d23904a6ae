/* unwind/debug_frame.h: a file's .debug_frame, rewritten in the form of .eh_frame, which is all
 * that libunwind reads of a file that it has not opened itself. */
#pragma once
#include "common/memory.h"
#include "unwind/cfi.h"

/* It starts zeroed. */
struct debug_frame {
	ARRAY(struct frame_entry) entries; /* By function. */
	uint8_t *bytes;
};

/* It has no entries if the section is missing or damaged. */
struct debug_frame debug_frame_read(struct elf_image *file);
void debug_frame_free(struct debug_frame *tables);
