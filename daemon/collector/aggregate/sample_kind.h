/* daemon/collector/aggregate/sample_kind.h: what a sample measures. Each kind has values of its
 * own, and those of equal names add up in a profile. */
#pragma once
#include "daemon/collector/aggregate/state.h"

#include <stdint.h>

enum sample_kind { SAMPLE_TIME, SAMPLE_CALLS, SAMPLE_KINDS };

/* Every kind's first value is a count. */
enum { VALUE_COUNT, MAX_VALUES = 3 };
enum { TIME_CPU = 1, TIME_WALL };
enum { CALLS_WALL = 1 };

struct values {
	int64_t of[MAX_VALUES];
};

static const struct value_name {
	const char *name, *unit; /* NULL after the kind's last. */
} value_names[SAMPLE_KINDS][MAX_VALUES] = {
	[SAMPLE_TIME] = { { "samples", "count" },
			  { "cpu", "nanoseconds" },
			  { "wall", "nanoseconds" } },
	[SAMPLE_CALLS] = { { "calls", "count" }, { "wall", "nanoseconds" } },
};

static inline struct values time_values(int state, int64_t count, int64_t time_ns)
{
	return (struct values){ { count, state_uses_cpu(state) ? time_ns : 0, time_ns } };
}

static inline bool values_are_zero(struct values values)
{
	for (int i = 0; i < MAX_VALUES; i++)
		if (values.of[i])
			return false;
	return true;
}

static inline struct values values_minus(struct values a, struct values b)
{
	for (int i = 0; i < MAX_VALUES; i++)
		a.of[i] -= b.of[i];
	return a;
}
