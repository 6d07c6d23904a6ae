/* analysis/ranking.h: what is on the stack, and for how much of a metric. */
#pragma once
#include "analysis/metric.h"

enum grouping { GROUP_BY_LINE, GROUP_BY_FUNCTION };
enum ordering { ORDER_BY_TOTAL, ORDER_BY_SELF };

struct ranking_options {
	enum grouping grouping;
	enum ordering ordering;
	bool hide_start_up;
};

struct row {
	const char *function, *file; /* Borrowed from the profile; the file is empty if unknown. */
	int64_t line;		     /* For a function, its first. 0 if unknown. */
	int64_t total; /* Counts a sample once, however often the row recurs in its stack. */
	int64_t self;  /* Of the samples whose leaf this is. */
};

struct ranking {
	ARRAY(struct row) rows; /* Largest first. None is all zeros. */
};

struct ranking ranking_compute(const struct profile *profile, const struct metric *metric,
			       const struct ranking_options *options);
void ranking_free(struct ranking *ranking);
