/* mlockall() weighs every mapping against RLIMIT_MEMLOCK, ours included. Where that makes it fail,
 * the program's are locked one by one. */
#include "common/numbers.h"
#include "sampler/process.h"
#include "sampler/sys/kernel.h"
#include "sampler/sys/own_memory.h"
#include "sampler/wrap/wrap.h"

#include <fcntl.h>
#include <sys/resource.h>

struct locking {
	int flags;
	bool is_counting; /* The first pass only adds up. */
	uint64_t bytes;
	long result;
};

static void take_mapping(struct locking *locking, uintptr_t start, uintptr_t end)
{
	while (start < end && (intptr_t)start > 0) { /* [vsyscall] is no mapping. */
		struct own_range own = own_range_above(start);
		size_t size = MAX(start, MIN(end, own.start)) - start;
		locking->bytes += size;
		/* It fails for pages that cannot be touched, but leaves them marked, as mlockall
		 * does. */
		if (size && !locking->is_counting)
			kernel_call(mlock2, start, size,
				    locking->flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
		start = own.end;
	}
}

/* Each line begins `START-END `. */
static bool visit_mappings(struct locking *locking)
{
	long fd = kernel_call(openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC), size;
	char text[128] = "";
	uintptr_t bounds[2] = { 0, 0 };
	size_t field = 0;
	while ((size = kernel_call(read, fd, text, sizeof text)) > 0) {
		for (const char *at = text; at < text + size; at++) {
			if (*at == '\n') {
				take_mapping(locking, bounds[0], bounds[1]);
				field = bounds[0] = bounds[1] = 0;
			} else if (field < COUNT_OF(bounds) && (*at == '-' || *at == ' ')) {
				field++;
			} else if (field < COUNT_OF(bounds)) {
				bounds[field] = bounds[field] * 16 +
						(*at <= '9' ? *at - '0' : *at - 'a' + 10);
			}
		}
	}
	kernel_call(close, fd);
	return size == 0;
}

static void lock_programs_memory(void *context)
{
	struct locking *locking = context;
	struct rlimit limit = { 0, 0 };
	kernel_call(prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit);
	if (!visit_mappings(locking) || locking->bytes > limit.rlim_cur)
		return;
	locking->is_counting = false;
	kernel_call(munlockall);
	visit_mappings(locking);
	locking->result = locking->flags & MCL_FUTURE
				  ? kernel_call(mlockall, locking->flags & ~MCL_CURRENT)
				  : 0;
}

static long finish_locking(int flags, long result)
{
	struct locking locking = { flags, true, 0, result };
	if (!process.pid)
		return result;
	if (result == -ENOMEM)
		run_aside(lock_programs_memory, &locking);
	if (locking.result == 0)
		own_keep_unlocked();
	return locking.result;
}

long raw_mlockall(const long arguments[6])
{
	return finish_locking((int)arguments[0], raw_system_call(SYS_mlockall, arguments));
}

EXPORT int mlockall(int flags)
{
	int saved_errno = errno;
	long result = REAL(mlockall)(flags) == 0 ? 0 : -errno;
	errno = saved_errno;
	return (int)with_errno(finish_locking(flags, result));
}
