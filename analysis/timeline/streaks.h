/* analysis/timeline/streaks.h: the stretches in which a line is on a thread's stack nearly all the
 * time, where elsewhere it is not, and whether they are part of the thread's routine. */
#pragma once
#include "analysis/timeline/thread_view.h"

struct streak {
	struct range range;
	uint32_t line, level; /* The second is its depth among the lines. */
	double surprise;      /* Less what chance explains, so it counts if this is positive. */
	double share,
		share_elsewhere; /* The line's, of the observations in it and of the others. */
};

typedef ARRAY(struct streak) streak_list;

/* Keeps its tables from one search to the next. */
struct streak_finder;
struct streak_finder *streak_finder_create(const struct thread_view *view, size_t thread_count);
void streak_finder_free(struct streak_finder *finder);
/* Those of at least a third of the least episode's length, unsorted. The caller frees the items. */
streak_list streaks_find(struct streak_finder *finder, struct range range);

void streaks_sort(streak_list *streaks); /* By line, and then by time. */

/* How one streak compares with the others of its line. */
struct company {
	size_t count;	 /* Of those that are about as long or longer, with itself. */
	double share;	 /* Of the whole range's time, in those. */
	bool is_regular; /* Those come at even intervals. */
	bool is_tail;	 /* It is only the longest of a crowd of all lengths. */
};

/* `all` are in order of time. */
struct company streak_company(const struct streak *streak, const struct streak *all, size_t count,
			      struct range whole);
