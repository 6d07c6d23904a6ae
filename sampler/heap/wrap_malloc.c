/* The malloc family. libstdc++'s and libc++'s operator new, and libc's strdup and its kin, come
 * through here too. */
#include "sampler/heap/allocator.h"
#include "sampler/heap/sampling.h"
#include "sampler/sys/libc.h"

#include <errno.h>

#define WRAP(name, parameters, arguments, size)                          \
	EXPORT void *name parameters                                     \
	{                                                                \
		if (!allocator_is_found())                               \
			return NULL;                                     \
		RETURN_ALLOCATED(allocator.next_##name arguments, size); \
	}

WRAP(malloc, (size_t size), (size), size)
WRAP(calloc, (size_t count, size_t size), (count, size), (count * size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
WRAP(memalign, (size_t alignment, size_t size), (alignment, size), size)
WRAP(valloc, (size_t size), (size), size)
WRAP(pvalloc, (size_t size), (size), size)

EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
	heap_mark mark;
	if (!allocator_is_found())
		return ENOMEM;
	bool is_outermost = heap_enter(&mark);
	int error = allocator.next_posix_memalign(block, alignment, size);
	if (is_outermost)
		heap_leave(error ? NULL : *block, size);
	return error;
}

EXPORT void *realloc(void *block, size_t size)
{
	if (!allocator_is_found())
		return NULL;
	RETURN_RESIZED(allocator.next_realloc(block, size), block, size);
}

EXPORT void free(void *block)
{
	heap_before_free(block);
	if (allocator_is_found())
		allocator.next_free(block);
}
