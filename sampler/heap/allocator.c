#include "sampler/heap/allocator.h"

#include "sampler/modules/modules.h"
#include "sampler/sys/glibc.h"

#include <dlfcn.h>
#include <errno.h>

struct allocator allocator;

/* The first call comes before any second thread, whose start would allocate. */
void heap_find_allocator(void)
{
	static volatile bool has_begun;
	if (has_begun)
		return;
	has_begun = true;
	int saved_errno = errno;
#define RESOLVE(name) allocator.next_##name = dlsym(RTLD_NEXT, #name);
	ALLOCATOR_FUNCTIONS(RESOLVE)
#undef RESOLVE
	errno = saved_errno;
}

static const struct code_range *own_library(void)
{
	const struct code_range *range = modules_find((uintptr_t)allocator.next_malloc);
	return range != modules_find((uintptr_t)gnu_get_libc_version) ? range : NULL;
}

bool allocator_describe(struct dl_phdr_info *out)
{
	return own_library() && modules_describe((uintptr_t)allocator.next_malloc, out);
}

bool allocator_holds(const void *code)
{
	const struct code_range *range = own_library();
	return range && (uintptr_t)code >= range->start && (uintptr_t)code < range->end;
}
