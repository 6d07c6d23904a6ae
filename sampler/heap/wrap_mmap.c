/* Anonymous memory that the program maps itself. What an allocator maps is counted as it hands that
 * out, and address space that is only reserved is no memory. */
#include "common/numbers.h"
#include "sampler/heap/allocator.h"
#include "sampler/heap/sampling.h"
#include "sampler/sys/kernel.h"
#include "sampler/sys/libc.h"

#include <errno.h>
#include <stdarg.h>

static bool is_programs_own(const void *caller)
{
	return !heap_is_nested() && !allocator_holds(caller);
}

EXPORT void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (!allocator_is_found()) {
		errno = ENOMEM;
		return MAP_FAILED;
	}
	void *start = allocator.next_mmap(hint, size, protection, flags, fd, offset);
	if (start == MAP_FAILED || !is_programs_own(__builtin_return_address(0)))
		return start;
	if (flags & MAP_FIXED)
		heap_release_range(start, align_up(size, PAGE_BYTES));
	if (flags & MAP_ANONYMOUS && protection != PROT_NONE)
		heap_sample_mapping(start, align_up(size, PAGE_BYTES), NULL, 0);
	return start;
}

EXPORT __attribute__((alias("mmap"))) __typeof__(mmap64) mmap64;

EXPORT int munmap(void *start, size_t size)
{
	if (!allocator_is_found())
		return -1;
	/* Afterwards, another thread may have the address. */
	if ((uintptr_t)start % PAGE_BYTES == 0 && is_programs_own(__builtin_return_address(0)))
		heap_release_range(start, align_up(size, PAGE_BYTES));
	return allocator.next_munmap(start, size);
}

EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
	enum { KEEPS_OLD = 4 }; /* MREMAP_DONTUNMAP */
	va_list arguments;
	va_start(arguments, flags);
	void *wanted = flags & (MREMAP_FIXED | KEEPS_OLD) ? va_arg(arguments, void *) : NULL;
	va_end(arguments);
	void *start = allocator_is_found()
			      ? allocator.next_mremap(old, old_size, size, flags, wanted)
			      : MAP_FAILED;
	if (start == MAP_FAILED || !is_programs_own(__builtin_return_address(0)))
		return start;
	if (flags & MREMAP_FIXED)
		heap_release_range(start, align_up(size, PAGE_BYTES));
	heap_sample_mapping(start, align_up(size, PAGE_BYTES), old,
			    flags & KEEPS_OLD ? 0 : align_up(old_size, PAGE_BYTES));
	return start;
}
