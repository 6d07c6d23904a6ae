/* Linked into a copy of the sampler with --wrap, this times each signal and counts its system
 * calls. At exit it appends a line for each to $HANDLER_LOG: nanoseconds, then calls. */
#include "common/clock.h"

#include <stdio.h>
#include <stdlib.h>

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names.
void __real_route_signal(void *delivery);
void __wrap_route_signal(void *delivery);
long __real_raw_system_call(long number, const long arguments[6]);
long __wrap_raw_system_call(long number, const long arguments[6]);

static struct {
	int32_t ns, calls;
} signals[1 << 16];
static size_t signal_count;
static int32_t calls;

long __wrap_raw_system_call(long number, const long arguments[6])
{
	calls++;
	return __real_raw_system_call(number, arguments);
}

void __wrap_route_signal(void *delivery)
{
	calls = 0;
	int64_t began_ns = clock_ns(CLOCK_MONOTONIC);
	__real_route_signal(delivery);
	int64_t took_ns = clock_ns(CLOCK_MONOTONIC) - began_ns;
	if (signal_count < COUNT_OF(signals)) {
		signals[signal_count].ns = (int32_t)took_ns;
		signals[signal_count++].calls = calls;
	}
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

__attribute__((destructor)) static void report(void)
{
	const char *path = getenv("HANDLER_LOG");
	FILE *log = path ? fopen(path, "a") : NULL;
	for (size_t i = 0; log && i < signal_count; i++)
		fprintf(log, "%d %d\n", signals[i].ns, signals[i].calls);
	if (log)
		fclose(log);
}
