/* daemon/collector/aggregate/sample_kind.h: what a sample measures. Each kind has values of its
 * own, and those of equal names add up in a profile. */
#pragma once
#include "daemon/collector/aggregate/state.h"
#include "formats/profile/heap.h"

#include <stdint.h>

enum sample_kind { SAMPLE_TIME, SAMPLE_CALLS, SAMPLE_HEAP, SAMPLE_KINDS };

/* Every kind's first value is a count. */
enum { VALUE_COUNT, MAX_VALUES = HEAP_TYPES };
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
	[SAMPLE_HEAP] = { { TYPE_ALLOC_OBJECTS, "count" },
			  { TYPE_ALLOC_SPACE, "bytes" },
			  { TYPE_INUSE_OBJECTS, "count" },
			  { TYPE_INUSE_SPACE, "bytes" },
			  { TYPE_PEAK_SPACE, "bytes" } },
};

/* Such a value replaces the one before it. */
static inline bool value_is_level(enum sample_kind kind, int index)
{
	return kind == SAMPLE_HEAP && index >= HEAP_FIRST_LEVEL;
}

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
