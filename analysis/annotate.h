/* analysis/annotate.h: where within a function its time is spent. */
#pragma once
#include "analysis/select/metric.h"

struct cost {
	int64_t total, self; /* As in a report's row. */
	struct call_count calls;
};

static inline bool cost_shows(struct cost cost)
{
	return cost.total || call_count_shown(cost.calls);
}

struct annotated_line {
	int64_t line; /* 0 for code without one. */
	struct cost cost;
};

struct annotated_function {
	const char *name, *file; /* Borrowed from the profile. */
	int64_t start_line;
	struct cost cost;
	ARRAY(struct annotated_line) lines; /* In order. */
	ARRAY(uint32_t) locations;
};

struct annotation {
	ARRAY(struct annotated_function) functions; /* Heaviest first. The cost of each shows. */
};

/* Of the functions whose locations are set in `wanted`. */
struct annotation annotation_compute(const struct profile *profile, const struct metric *metric,
				     const bool *wanted);
void annotation_free(struct annotation *annotation);

#define NO_GROUP UINT32_MAX

enum self_rule {
	SELF_OF_FRAME,
	SELF_OF_INSTRUCTION, /* Which inlined calls share with their callers. */
};

/* The cost of each of `count` groups of locations, for the caller to free. */
struct cost *costs_of_groups(const struct profile *profile, const struct metric *metric,
			     const uint32_t *group_of, size_t count, enum self_rule rule);
