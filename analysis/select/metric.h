/* analysis/select/metric.h: what a view adds up, and how certain its shares are. */
#pragma once
#include "formats/profile/profile.h"

/* No file has these at first; see analysis/waits/derive.h. */
#define METRIC_ELAPSED "elapsed"
#define METRIC_WORK "work"

struct metric {
	const char *name, *unit; /* Borrowed from the profile. */
	size_t type;
	int64_t total;
	/* The samples taken that have some of this metric; -1 if the profile does not say. */
	int64_t observations;
	double squares; /* The sum of metric_squares(). */

	/* What to show beside it: "cpu" for wall time, "wall" for cpu time, or NULL. */
	const char *companion;
	size_t companion_type;
	int64_t companion_total;

	int64_t runnable; /* The part of wall time that was spent waiting for a CPU. */

	/* An exact profile counts calls, and has no observations. */
	bool has_calls;
	size_t calls_type;
	int64_t calls_total;

	bool is_heap; /* One of the five that Sleepy samples. */

	/* Private: what tells how many observations a sample stands for. */
	bool has_counts;
	size_t counts_type, first_heap_type;
	int64_t period;
	double running_stretch, thinning;
	double woken; /* The part of `runnable` that followed a sleep. */
};

/* A NULL name selects the profile's default. The error lists the names that there are. */
MUST_CHECK bool metric_select(const struct profile *profile, const char *name, struct metric *out,
			      struct error *err);

/* Wall time, or one that is made of it. */
bool metric_holds_waits(const char *name);

/* How often the sample's leaf was called; 0 if the profile does not say. */
static inline int64_t metric_calls(const struct metric *metric, const struct sample *sample)
{
	return metric->has_calls ? sample->values[metric->calls_type] : 0;
}

/* A call that took no time still shows. */
static inline bool metric_shows(const struct metric *metric, const struct sample *sample)
{
	return sample->values[metric->type] || metric_calls(metric, sample);
}

/* Whether the metric is the number of calls itself. */
static inline bool metric_is_calls(const struct metric *metric)
{
	return metric->has_calls && metric->type == metric->calls_type;
}

/* A sample's calls entered its leaf, and were made by the line of the frame above. */
struct call_count {
	int64_t entered, made;
};

/* A line on which a function starts stands for that function, and any other for the calls that it
 * makes. 0 if none were counted. */
static inline int64_t call_count_shown(struct call_count count)
{
	return count.entered ?: count.made;
}

/* The share of `value` that falls to each call. NAN without calls, or if the metric counts them. */
double metric_per_call(const struct metric *metric, int64_t value, int64_t calls);

/* The sample's value if it is a wait for a CPU, or else 0. */
int64_t metric_runnable(const struct metric *metric, const struct sample *sample);

/* 0 if the total is. */
double metric_percent(const struct metric *metric, int64_t value);

/* The sum of the squared weights of the observations in a sample, which is what it adds to a
 * variance. Time that was read from a clock adds none of its own. */
double metric_squares(const struct metric *metric, const struct sample *sample);
/* Half the width of the 95% interval of `value`'s percentage, where `squares` is the sum over the
 * samples that make up `value`. NAN without observations. */
double metric_row_margin(const struct metric *metric, int64_t value, double squares);
/* Half the width of the 95% interval of a total that no clock checks, as a share of it. */
double metric_total_margin(const struct metric *metric);
