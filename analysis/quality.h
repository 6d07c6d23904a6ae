/* analysis/quality.h: how much of a metric the stacks account for, and how well. */
#pragma once
#include "analysis/select/metric.h"

struct quality {
	/* Both are weighted by the metric, and NAN where there is nothing to judge by. */
	double whole_stacks_percent, named_frames_percent;
	int64_t lost, not_sampled, not_profiled,
		without_stack; /* What stands under these markers. */
	int64_t empty;	       /* In samples without any frame. */
};

struct quality quality_compute(const struct profile *profile, const struct metric *metric);

/* The module whose lack of lines hides the most. */
struct lineless {
	const char *module; /* NULL if there is none. */
	int64_t total;	    /* Of the samples in which it is the innermost code worth showing. */
	bool is_users;
};

struct lineless quality_lineless(const struct profile *profile, const struct metric *metric);
