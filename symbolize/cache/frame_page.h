/* symbolize/cache/frame_page.h: the frames at every address of one page of a module's code, as a
 * block of bytes that needs nothing else, and no unpacking. */
#pragma once
#include "symbolize/dwarf/debug_info.h"

enum { FRAME_PAGE_SPAN = 16 * 1024 }; /* Pages start at multiples of this. */

/* Returns the block, which the caller frees. */
NEVER_NULL void *frame_page_build(struct debug_info *info, uint64_t start, size_t *size);

/* Whether these bytes, aligned as by malloc(), are safe to look things up in. */
bool frame_page_is_valid(const void *page, size_t size);
/* As debug_info_lookup(), with strings that point into the page. */
size_t frame_page_lookup(const void *page, uint64_t elf_addr,
			 struct source_frame frames[DWARF_INDEX_MAX_FRAMES]);
