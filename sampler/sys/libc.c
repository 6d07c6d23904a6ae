#include "sampler/sys/libc.h"

#include "sampler/sys/glibc.h"
#include "sampler/sys/process_state.h"

#include <errno.h>

struct libc libc;

struct versions {
	void *first, *current;
};

/* Before glibc 2.36, dlsym gives a function's first version. A library that wraps the function in
 * its turn gets the calls to both, as it does without us. */
static struct versions find_versions(const char *name, const char *current_version)
{
	void *next = dlsym(RTLD_NEXT, name);
	if (!has_glibc())
		return (struct versions){ next, next };
	struct versions own = { dlvsym(RTLD_NEXT, name, FIRST_VERSION),
				dlvsym(RTLD_NEXT, name, current_version) };
	if (own.first && own.current && (next == own.first || next == own.current))
		return own;
	return (struct versions){ next, next };
}

void libc_resolve(void)
{
	if (libc.resolved)
		return;
	int saved_errno = errno;
#define RESOLVE(name) libc.name = dlsym(RTLD_NEXT, #name);
	WRAPPED_FUNCTIONS(RESOLVE)
#undef RESOLVE
#define RESOLVE(name, version)                                     \
	struct versions of_##name = find_versions(#name, version); \
	libc.first_##name = of_##name.first;                       \
	libc.name = of_##name.current;
	REVISED_FUNCTIONS(RESOLVE)
#undef RESOLVE
	libc.resolved = true;
	errno = saved_errno;
}

void libc_resolve_recent(void)
{
	static bool has_begun;
	libc_resolve();
	if (has_begun)
		return;
	has_begun = true;
	int saved_errno = errno;
#define RESOLVE(name) libc.name = dlsym(RTLD_NEXT, #name);
	RECENT_FUNCTIONS(RESOLVE)
#undef RESOLVE
	loader_find_object = dlsym(RTLD_NEXT, "_dl_find_object");
	/* One that succeeds leaves nothing for dlerror(), and frees what a failed one left. */
	libc.syscall = dlsym(RTLD_NEXT, "syscall");
	if (!has_glibc())
		dlerror(); /* musl keeps that of a failed one. */
	errno = saved_errno;
}
