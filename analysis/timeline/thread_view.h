/* analysis/timeline/thread_view.h: a timeline's slices as the lines that were on the stack. As in
 * the ranking of sites, start-up code is left out, and libraries give way to the user's code. */
#pragma once
#include "analysis/timeline/episodes.h"
#include "formats/profile/labels.h"

/* What is shorter than so many periods never stands out. */
enum { LEAST_EPISODE_PERIODS = 10, LEAST_EPISODE_SPACINGS = 4 };

struct line_list {
	const uint32_t *items; /* Root first, each once. */
	size_t count;
};

struct thread_view {
	const struct timeline *timeline;
	size_t line_count;
	uint8_t *activities; /* By sample. */
	bool is_go;	     /* Then what its threads do between goroutines has no lines. */
	/* Private. */
	int64_t spacing_ns; /* Between the polls of the present thread, if those were rare. */
	size_t *first_line;
	uint32_t *lines;
};

/* Some slices that follow each other in one thread. */
struct range {
	const struct slice *first, *end;
};

/* Adds a row for each line to `lines`. */
struct thread_view thread_view_create(const struct profile *profile, struct ranking *lines);
void thread_view_free(struct thread_view *view);
void thread_view_turn_to(struct thread_view *view, struct range thread);

static inline struct line_list lines_of(const struct thread_view *view, const struct slice *slice)
{
	const size_t *first = &view->first_line[slice->sample];
	return (struct line_list){ view->lines + first[0], first[1] - first[0] };
}

static inline struct interval range_time(struct range range)
{
	return (struct interval){ range.first->when.start_ns, range.end[-1].when.end_ns };
}

static inline int64_t range_length(struct range range)
{
	return MAX(interval_length(range_time(range)), 1);
}

static inline int64_t least_episode_ns(const struct thread_view *view)
{
	return MAX(LEAST_EPISODE_PERIODS * MAX(view->timeline->period_ns, MILLISECOND_NS),
		   LEAST_EPISODE_SPACINGS * view->spacing_ns);
}

/* 0 where the stack is unknown or, as in a wait for a CPU, a guess. */
double evidence_of(const struct thread_view *view, const struct slice *slice);
