/* sampler/heap/heap.h: what the rest of the sampler asks of this folder.
 *
 * Only libsleepy-heap.so has it, so that no allocation function is wrapped unless that is wanted.
 * Call these only if `settings.heap` is set, or the function is not NULL. */
#pragma once
#include <stdint.h>

#define IF_HEAP __attribute__((weak, visibility("hidden")))

IF_HEAP void heap_find_allocator(void); /* Before anything else asks the loader. */
IF_HEAP void heap_begin(void);		/* Once there is a connection. */
/* The library that holds this address has been relocated, and has not run yet. */
IF_HEAP void heap_notice_library(uintptr_t address);
IF_HEAP void heap_end(void);
