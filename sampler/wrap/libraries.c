/* Libraries coming and going. dlopen is not wrapped, since it searches from its caller. */
#include "sampler/heap/heap.h"
#include "sampler/instrument/calls.h"
#include "sampler/modules/modules.h"
#include "sampler/modules/rebind.h"
#include "sampler/process.h"
#include "sampler/sys/settings.h"
#include "sampler/wrap/wrap.h"

/* The library that holds `address`, unless it came with the program. */
static void rebind_if_opened(uintptr_t address)
{
	const struct code_range *range = modules_find(address);
	struct dl_phdr_info library;
	if (!range || modules_is_permanent(range) || !modules_describe(address, &library))
		return;
	rebind_library(&library);
	if (settings.heap)
		heap_notice_library(&library);
}

void __gmon_start__(void);

/* The start-up code of every library calls this, if anyone defines it, before the library's
 * constructors. So those are sampled too, and each dlopen is noticed. */
EXPORT void __gmon_start__(void)
{
	process_start();
	if (process.sampling) {
		modules_sync();
		rebind_if_opened((uintptr_t)__builtin_return_address(0));
	}
	calls_notice_libraries();
}

const char *__asan_default_options(void);

/* AddressSanitizer's shared runtime would refuse to start behind a preloaded library. */
EXPORT const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}

EXPORT int dlclose(void *handle)
{
	if (!process.sampling)
		return REAL(dlclose)(handle);
	modules_sync();
	int result = libc.dlclose(handle);
	modules_sync();
	return result;
}
