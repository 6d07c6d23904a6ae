// Locks all of its memory under a limit that its own mappings just fit in.
// mlockall weighs every mapping, so a profiler's would make it fail.
#include "busy.h"

#include <sys/mman.h>
#include <sys/resource.h>

static long status_bytes(const char *key)
{
	char line[256];
	long kilobytes = -1;
	FILE *status = fopen("/proc/self/status", "r");
	CHECK(status);
	while (fgets(line, sizeof line, status))
		if (strncmp(line, key, strlen(key)) == 0)
			kilobytes = atol(line + strlen(key));
	fclose(status);
	return kilobytes * 1024;
}

static int is_locked(void *page)
{
	return madvise(page, 4096, MADV_DONTNEED) != 0;
}

static void *map(size_t size)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(void)
{
	enum { MB = 1 << 20 };
	struct rlimit limit;
	CHECK(getrlimit(RLIMIT_MEMLOCK, &limit) == 0);
	limit.rlim_cur = limit.rlim_max = 8 * MB;
	void *early = map(2 * MB);
	if (setrlimit(RLIMIT_MEMLOCK, &limit) == 0) {
		CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
		CHECK(status_bytes("VmLck:") > 3 * MB);
		void *late = map(MB / 2);
		CHECK(late != MAP_FAILED && is_locked(early) && is_locked(late));
		CHECK(munlockall() == 0 && !is_locked(early));
		CHECK(map(8 * MB) != MAP_FAILED);
		CHECK(geteuid() == 0 || (mlockall(MCL_CURRENT) < 0 && errno == ENOMEM));
	}
	busy_work(300 * MS);
	return ok();
}
