#include "sampler/heap/wrappers.h"

#include "common/numbers.h"
#include "sampler/heap/sampling.h"
#include "sampler/sys/kernel.h"

#include <string.h>
#include <sys/mman.h>

/* Each list is of functions whose sizes or blocks are the same arguments. */
// clang-format off
#define NEW_FORMS(X, name) X(name) X(name##RKSt9nothrow_t) X(name##St11align_val_t) \
	X(name##St11align_val_tRKSt9nothrow_t)
#define DELETE_FORMS(X, name) NEW_FORMS(X, name) X(name##m) X(name##mSt11align_val_t)
#define LIKE_MALLOC(X) NEW_FORMS(X, _Znwm) NEW_FORMS(X, _Znam) X(mallocx)
#define LIKE_FREE(X) DELETE_FORMS(X, _ZdlPv) DELETE_FORMS(X, _ZdaPv) X(dallocx) X(sdallocx) \
	X(free_sized) X(free_aligned_sized) X(tc_free) X(mi_free)
#define MAPPING(X) X(mmap) X(mmap64) X(munmap) X(mremap)
#define MALLOC_FAMILY(X) X(malloc) X(valloc) X(pvalloc) X(calloc) X(aligned_alloc) X(memalign) \
	X(posix_memalign) X(realloc) X(free)
#define ALLOCATORS_OWN(X) LIKE_MALLOC(X) LIKE_FREE(X) X(rallocx) X(reallocarray) X(strdup) X(strndup)
// clang-format on

/* All arguments are in integer registers, so one type passes any on. */
#define PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f
#define WRAPPER(name) static void *wrap_##name(PARAMETERS)
#define CALL(name) ((void *(*)(PARAMETERS))next_##name)(a, b, c, d, e, f)

#define DECLARE(name) static uintptr_t next_##name;
MAPPING(DECLARE)
MALLOC_FAMILY(DECLARE)
ALLOCATORS_OWN(DECLARE)

#define WRAP_ALLOCATING(name, size)                      \
	WRAPPER(name)                                    \
	{                                                \
		return heap_allocated(CALL(name), size); \
	}
#define WRAP_LIKE_MALLOC(name) WRAP_ALLOCATING(name, a)
LIKE_MALLOC(WRAP_LIKE_MALLOC)
WRAP_LIKE_MALLOC(malloc)
WRAP_LIKE_MALLOC(valloc)
WRAP_LIKE_MALLOC(pvalloc)
WRAP_ALLOCATING(calloc, (a * b))
WRAP_ALLOCATING(aligned_alloc, b)
WRAP_ALLOCATING(memalign, b)
WRAP_ALLOCATING(strdup, a ? strlen((char *)a) + 1 : 0)
WRAP_ALLOCATING(strndup, a ? strnlen((char *)a, b) + 1 : 0)

WRAPPER(posix_memalign)
{
	void *error = CALL(posix_memalign);
	if ((int)(uintptr_t)error == 0)
		heap_allocated(*(void **)a, c);
	return error;
}

#define WRAP_LIKE_FREE(name)                 \
	WRAPPER(name)                        \
	{                                    \
		heap_before_free((void *)a); \
		return CALL(name);           \
	}
LIKE_FREE(WRAP_LIKE_FREE)
WRAP_LIKE_FREE(free)

/* One that fails has not freed the old block, unless it was asked for no bytes. */
__attribute__((always_inline)) static inline void *resized(void *block, size_t size,
							   const void *old, uint64_t serial)
{
	if (serial && !block && size)
		heap_keep_block(old, serial);
	else if (serial)
		heap_release_block(serial);
	return heap_allocated(block, size);
}

#define WRAP_RESIZING(name, size)                                                          \
	WRAPPER(name)                                                                      \
	{                                                                                  \
		uint64_t serial =                                                          \
			live_blocks_may_hold((void *)a) ? live_blocks_take((void *)a) : 0; \
		return resized(CALL(name), size, (void *)a, serial);                       \
	}
WRAP_RESIZING(realloc, b)
WRAP_RESIZING(rallocx, b)
WRAP_RESIZING(reallocarray, c &&b > SIZE_MAX / c ? SIZE_MAX : b * c)

/* Address space that is only reserved is no memory. */
__attribute__((always_inline)) static inline void *mapped(void *start, size_t size, int protection,
							  int flags)
{
	if (start != MAP_FAILED && flags & MAP_FIXED)
		heap_release_range(start, align_up(size, PAGE_BYTES));
	if (start != MAP_FAILED && flags & MAP_ANONYMOUS && protection != PROT_NONE)
		heap_sample_mapping(start, align_up(size, PAGE_BYTES), NULL, 0, CALLING_PLACE);
	return start;
}

WRAPPER(mmap)
{
	return mapped(CALL(mmap), b, (int)c, (int)d);
}

WRAPPER(mmap64)
{
	return mapped(CALL(mmap64), b, (int)c, (int)d);
}

/* Afterwards, another thread may have the address. */
WRAPPER(munmap)
{
	if (a % PAGE_BYTES == 0)
		heap_release_range((void *)a, align_up(b, PAGE_BYTES));
	return CALL(munmap);
}

WRAPPER(mremap)
{
	enum { KEEPS_OLD = 4 }; /* MREMAP_DONTUNMAP */
	void *start = CALL(mremap);
	if (start != MAP_FAILED && d & MREMAP_FIXED)
		heap_release_range(start, align_up(c, PAGE_BYTES));
	if (start != MAP_FAILED)
		heap_sample_mapping(start, align_up(c, PAGE_BYTES), (void *)a,
				    d & KEEPS_OLD ? 0 : align_up(b, PAGE_BYTES), CALLING_PLACE);
	return start;
}

#define DETOUR(name, kind) { #name, kind, (void (*)(void))wrap_##name, &next_##name },
#define MAPS(name) DETOUR(name, DETOUR_MAPS)
#define ALLOCATES(name) DETOUR(name, DETOUR_ALLOCATES)
#define IF_ALLOCATORS_OWN(name) DETOUR(name, DETOUR_IF_ALLOCATORS_OWN)
// clang-format off
const struct detour detours[] = {
	MAPPING(MAPS) MALLOC_FAMILY(ALLOCATES) ALLOCATORS_OWN(IF_ALLOCATORS_OWN) { 0 }
};
// clang-format on
