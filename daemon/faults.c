#include "daemon/faults.h"

#include "daemon/log.h"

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

bool descriptors_are_short(int fd, int spare)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || (rlim_t)fd + spare < limit.rlim_cur)
		return false;
	fault(FAULT_NO_DESCRIPTORS,
	      "too many open files; raise the limit of %lu descriptors (ulimit -n, LimitNOFILE)",
	      (unsigned long)limit.rlim_cur);
	return true;
}
