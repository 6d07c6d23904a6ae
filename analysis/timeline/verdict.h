/* analysis/timeline/verdict.h: whether a streak is a thread's routine, a stall or a phase. */
#pragma once
#include "analysis/timeline/episodes.h"
#include "analysis/timeline/streaks.h"

enum {
	FEW = 3,	       /* What comes more often may be routine. */
	MOST_AT_A_LINE = 1000, /* In one thread. */
};
#define ROUTINE 0.2 /* A share of a thread's time. */

/* For the episodes of one thread after another. */
struct search {
	const struct profile *profile;
	const struct ranking *lines;
	struct thread_view view;
	struct streak_finder *finder;
	struct range thread;
	episode_list found;
	size_t first_of_thread; /* In `found`. */
};

enum verdict { IS_ROUTINE, IS_STALL, IS_PHASE };

enum verdict verdict_on(const struct search *search, const struct streak *streak,
			struct company company, struct range whole);
/* Those that deserve one, the longest first. The caller frees the items. */
streak_list streaks_notable_among(const struct search *search, const struct streak *all,
				  size_t count);

int streaks_longest_first(const void *left, const void *right);
void streaks_sort_by(streak_list *streaks, int (*compare)(const void *, const void *));
size_t streaks_end_of_line(const streak_list *streaks, size_t first); /* After streaks_sort(). */
bool are_nearly_one(struct interval a, struct interval b);
