/* sampler/modules/coarse_clock.h: the time of a tick, without a system call.
 *
 * It comes straight from the vDSO, since a program may wrap libc's clock with one that takes locks.
 * The coarse clock needs no counter, which a sandbox may forbid or a hypervisor make slow. */
#pragma once
#include "common/clock.h"

extern int (*vdso_clock_gettime)(clockid_t clock, struct timespec *now); /* May be NULL. */

void coarse_clock_find(void);

/* 0 if there is no vDSO. */
static inline int64_t coarse_clock_ns(void)
{
	struct timespec now;
	return vdso_clock_gettime && vdso_clock_gettime(CLOCK_MONOTONIC_COARSE, &now) == 0
		       ? timespec_ns(now)
		       : 0;
}
