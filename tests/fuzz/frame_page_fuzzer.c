/* A page of the symbol cache whose checksum is right. */
#include "symbolize/cache/frame_page.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { STRIDE = 37 };

void fuzz(struct bytes input)
{
	if (!frame_page_is_valid(input.data, input.size))
		return;
	for (uint64_t address = 0; address < FRAME_PAGE_SPAN; address += STRIDE) {
		struct source_frame frames[DWARF_INDEX_MAX_FRAMES];
		size_t count = frame_page_lookup(input.data, address, frames);
		for (const struct source_frame *frame = frames; frame < frames + count; frame++)
			REQUIRE(strlen(frame->function) + strlen(frame->signature) +
					strlen(frame->linkage_name ?: "") +
					strlen(frame->file ?: "") <
				4 * input.size);
	}
}
