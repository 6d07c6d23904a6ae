/* sampler/heap/heap.h: sampling the heap, where `settings.heap` asks for it.
 *
 * The sampler exports no allocation function, so that none is wrapped otherwise. Instead, the slots
 * through which modules call the allocator are pointed at wrappers. */
#pragma once
#include <link.h>

void heap_begin(void); /* Once there is a connection, and before the program's code runs. */
/* One that was opened later. It has been relocated, and has not run yet. */
void heap_notice_library(const struct dl_phdr_info *object);
