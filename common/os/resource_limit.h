/* common/os/resource_limit.h: the calling process's limits. Not for the sampler. */
#pragma once
#include <sys/resource.h>

/* As far as its hard limit. */
static inline void raise_limit(int resource)
{
	struct rlimit limit;
	if (getrlimit(resource, &limit) == 0)
		setrlimit(resource, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}
