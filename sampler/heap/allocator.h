/* sampler/heap/allocator.h: the functions that the program would call without us. */
#pragma once
#include "sampler/heap/heap.h"

#include <link.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

// clang-format off
#define ALLOCATOR_FUNCTIONS(X) \
	X(calloc) X(realloc) X(free) X(posix_memalign) X(aligned_alloc) X(memalign) X(valloc) \
	X(pvalloc) X(mmap) X(munmap) X(mremap) X(malloc)
// clang-format on

/* They are set in that order, so `malloc` tells whether all are. */
extern struct allocator {
#define DECLARE(name) __typeof__(name) *next_##name;
	ALLOCATOR_FUNCTIONS(DECLARE)
#undef DECLARE
} allocator __attribute__((visibility("hidden")));

/* False only while the loader, which is being asked for them, asks for memory. It does without. */
static inline bool allocator_is_found(void)
{
	if (__builtin_expect(!allocator.next_malloc, 0))
		heap_find_allocator();
	return allocator.next_malloc;
}

/* The allocator's library, such as jemalloc's. False if that is libc. */
bool allocator_describe(struct dl_phdr_info *out);
bool allocator_holds(const void *code); /* Whether that library does. */
