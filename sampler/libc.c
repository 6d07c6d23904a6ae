#include "sampler/libc.h"

#include "sampler/modules.h"

#include <errno.h>

struct libc libc;

void libc_resolve(void)
{
	if (libc.resolved)
		return;
	int saved_errno = errno;
	bool all_found = true;
#define RESOLVE(name) all_found &= (libc.name = dlsym(RTLD_NEXT, #name)) != NULL;
	WRAPPED_FUNCTIONS(RESOLVE)
#undef RESOLVE
	all_found &= (modules_find_object = dlsym(RTLD_NEXT, "_dl_find_object")) != NULL;
#if !__GLIBC_PREREQ(2, 36)
	/* Until then, dlsym gave the oldest version, which has another timer_t. */
	libc.timer_create = dlvsym(RTLD_NEXT, "timer_create", "GLIBC_2.3.3");
	libc.posix_spawn = dlvsym(RTLD_NEXT, "posix_spawn", "GLIBC_2.15");
	libc.posix_spawnp = dlvsym(RTLD_NEXT, "posix_spawnp", "GLIBC_2.15");
#endif
	if (!all_found)
		dlerror();
	libc.resolved = true;
	errno = saved_errno;
}
