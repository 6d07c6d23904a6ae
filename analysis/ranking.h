/* analysis/ranking.h: what is on the stack, and for how much of a metric. */
#pragma once
#include "analysis/select/metric.h"

enum grouping {
	GROUP_BY_LINE, /* Where the line is unknown, by function and offset. */
	GROUP_BY_FUNCTION,
	GROUP_BY_CLASS,
	GROUP_BY_FILE,
	GROUP_BY_MODULE,
	GROUP_BY_ADDRESS,
	GROUP_BY_THREAD,
	GROUP_BY_PROCESS,
	GROUP_BY_PROGRAM,
	GROUP_BY_COMMAND,
	GROUP_BY_STATE,
	GROUP_BY_LABEL,
};
enum ordering { ORDER_BY_TOTAL, ORDER_BY_SELF, ORDER_BY_CALLS };

struct ranking_options {
	enum grouping grouping;
	const char *label_key; /* For GROUP_BY_LABEL. */
	enum ordering ordering;
	bool hide_start_up;
};

/* Strings last as long as the profile and the ranking, and are empty if unknown or not the
 * row's. */
struct row {
	const char *function, *file;
	int64_t line; /* For a function, its first. 0 if unknown. */
	/* Of the class, thread, process, program, command, state or label. Else, the module. */
	const char *name;
	int64_t id;	   /* Of the thread or process. */
	uint64_t offset;   /* In the module's file, for an address or an unknown line; else 0. */
	uint32_t location; /* One of the row's frames, if it is of frames. */

	int64_t total;	  /* Counts a sample once, however often the row recurs in its stack. */
	int64_t self;	  /* Of the samples whose leaf this is. */
	int64_t beside;	  /* The total of the metric's companion. */
	int64_t runnable; /* Of `total`, waiting for a CPU. */
	double squares;	  /* For metric_row_margin(). */
	struct call_count calls; /* All of them, however often the row recurs. */

	/* Only of sites. These names are NULL if there is none. */
	uint32_t folded;  /* How many more lines pass the same samples on. */
	const char *via;  /* The outermost function of those. */
	const char *into; /* The library function in which most of the time goes. */
};

struct ranking {
	ARRAY(struct row) rows; /* Largest first. None is all zeros. */
	ARRAY(char *) names;	/* Private. */
};

struct ranking ranking_compute(const struct profile *profile, const struct metric *metric,
			       const struct ranking_options *options);
void ranking_free(struct ranking *ranking);

/* The steps of ranking_compute(), for analyses that count in their own way. */

/* Whether rows are places within functions, from which calls are made. */
static inline bool grouping_has_call_sites(enum grouping grouping)
{
	return grouping == GROUP_BY_LINE || grouping == GROUP_BY_ADDRESS;
}

/* Adds an empty row for each group of frames. Returns each location's row, for the caller to
 * free. */
uint32_t *ranking_group_frames(struct ranking *ranking, const struct profile *profile,
			       enum grouping grouping);
void row_add_sample(struct row *row, const struct metric *metric, const struct sample *sample,
		    bool is_leaf);
/* Gives a sample's calls to the rows of its two innermost frames. `row_of` is by location. */
void ranking_add_calls(struct ranking *ranking, const uint32_t *row_of, enum grouping grouping,
		       const struct metric *metric, const struct sample *sample);
/* Negative if `a` ranks before `b`. */
int row_compare(const struct row *a, const struct row *b, enum ordering ordering);
/* Drops the empty rows and sorts the rest. */
void ranking_finish(struct ranking *ranking, enum ordering ordering);
