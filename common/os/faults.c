#include "common/os/faults.h"

#include "common/cleanup.h"
#include "common/os/log.h"

#include <fcntl.h>
#include <sys/resource.h>

static int64_t counts[FAULT_COUNT];

void fault(enum fault kind, const char *format, ...)
{
	counts[kind]++;
	va_list arguments;
	va_start(arguments, format);
	log_sparingly(format, arguments);
	va_end(arguments);
}

int64_t faults_take(enum fault kind)
{
	int64_t count = counts[kind];
	counts[kind] = 0;
	return count;
}

/* A descriptor's number does not tell: brief ones keep the low numbers free. */
static bool can_copy(int fd, int times)
{
	AUTO_CLOSE int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return copy >= 0 && (times == 1 || can_copy(fd, times - 1));
}

bool descriptors_are_short(int fd, int spare)
{
	struct rlimit limit;
	if (can_copy(fd, spare) || getrlimit(RLIMIT_NOFILE, &limit) != 0)
		return false;
	fault(FAULT_NO_DESCRIPTORS,
	      "too many open files; raise the limit of %lu descriptors (ulimit -n, LimitNOFILE)",
	      (unsigned long)limit.rlim_cur);
	return true;
}
