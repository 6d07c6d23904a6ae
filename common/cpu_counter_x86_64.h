/* common/cpu_counter_x86_64.h: the CPU's own clock. Safe in signal context. */
#pragma once
#include <stdint.h>

#define CPU_COUNTER_NAME "tsc" /* Among the kernel's clock sources. */

static inline int64_t cpu_counter(void)
{
	return (int64_t)__builtin_ia32_rdtsc();
}
