#include "analysis/timeline/verdict.h"

#include <stdlib.h>

enum {
	NEIGHBOURS = 32,   /* Slices on either side. */
	BUSY_SWITCHES = 6, /* Among those, they show a loop of many short rounds. */
};
/* Shares of a thread's time. */
static const double ROUTINE_AMONG_SHORT_ROUNDS = 0.35, ROUTINE_IF_REGULAR = 0.03;
static const double UNBROKEN = 0.98; /* Of a stall. */

/* The first line at which a slice leaves the path to the streak's line. */
static uint32_t branch_of(const struct search *search, const struct streak *streak,
			  const struct slice *slice)
{
	struct line_list path = lines_of(&search->view, streak->range.first),
			 lines = lines_of(&search->view, slice);
	size_t level = 0;
	while (level < streak->level && level < lines.count &&
	       lines.items[level] == path.items[level])
		level++;
	return level < lines.count ? lines.items[level] : NO_LINE;
}

struct side {
	uint32_t branches[NEIGHBOURS];
	size_t count, switches;
};

static struct side look_aside(const struct search *search, const struct streak *streak,
			      struct range whole, int direction)
{
	struct side side = { 0 };
	int64_t reach_ns = MAX(2 * MIN(range_length(streak->range), INT64_MAX / 2),
			       NEIGHBOURS * search->view.timeline->period_ns);
	ptrdiff_t at = direction < 0 ? streak->range.first - whole.first - 1
				     : streak->range.end - whole.first;
	for (; at >= 0 && at < whole.end - whole.first && side.count < NEIGHBOURS && reach_ns > 0;
	     at += direction) {
		const struct slice *slice = whole.first + at;
		if (!evidence_of(&search->view, slice))
			continue;
		uint32_t branch = branch_of(search, streak, slice);
		side.switches += side.count && side.branches[side.count - 1] != branch;
		side.branches[side.count++] = branch;
		reach_ns -= interval_length(slice->when);
	}
	return side;
}

/* Whether a third of what one side did, the other did too. */
static bool is_found_in(const struct side *side, const struct side *other)
{
	size_t shared = 0;
	for (size_t i = 0; i < side->count; i++) {
		size_t at = 0;
		while (at < other->count && other->branches[at] != side->branches[i])
			at++;
		shared += at < other->count;
	}
	return shared && 3 * shared >= side->count;
}

enum verdict verdict_on(const struct search *search, const struct streak *streak,
			struct company company, struct range whole)
{
	struct side before = look_aside(search, streak, whole, -1),
		    after = look_aside(search, streak, whole, 1);
	bool has_short_rounds = before.switches + after.switches >= BUSY_SWITCHES;
	double routine = has_short_rounds     ? ROUTINE_AMONG_SHORT_ROUNDS
			 : company.is_regular ? ROUTINE_IF_REGULAR
					      : ROUTINE;
	if (company.is_tail || (company.count > FEW && company.share >= routine))
		return IS_ROUTINE;
	bool goes_on = is_found_in(&before, &after) || is_found_in(&after, &before);
	/* Such is the usual work on either side of something else. */
	if (company.share >= ROUTINE &&
	    (streak->share_elsewhere > 0.5 || (goes_on && streak->share < UNBROKEN)))
		return IS_ROUTINE;
	return goes_on && (has_short_rounds || company.count == 1 || company.share < ROUTINE)
		       ? IS_STALL
		       : IS_PHASE;
}

int streaks_longest_first(const void *left, const void *right)
{
	const struct streak *a = left, *b = right;
	int64_t first = range_length(a->range), second = range_length(b->range);
	return (first < second) - (first > second)
		       ?: (a->range.first > b->range.first) - (a->range.first < b->range.first);
}

void streaks_sort_by(streak_list *streaks, int (*compare)(const void *, const void *))
{
	if (streaks->items)
		qsort(streaks->items, streaks->count, sizeof *streaks->items, compare);
}

size_t streaks_end_of_line(const streak_list *streaks, size_t first)
{
	size_t end = first;
	while (end < streaks->count && streaks->items[end].line == streaks->items[first].line)
		end++;
	return end;
}

streak_list streaks_notable_among(const struct search *search, const struct streak *all,
				  size_t count)
{
	streak_list notable = { 0 };
	for (const struct streak *streak = all; streak < all + count; streak++)
		if (streak->surprise > 0 &&
		    range_length(streak->range) >= least_episode_ns(&search->view))
			ARRAY_PUSH(notable, *streak);
	streaks_sort_by(&notable, streaks_longest_first);
	notable.count = MIN(notable.count, MOST_AT_A_LINE);
	return notable;
}

bool are_nearly_one(struct interval a, struct interval b)
{
	int64_t longer_ns = MAX(interval_length(a), interval_length(b));
	return interval_length(interval_overlap(a, b)) >= longer_ns - longer_ns / 5;
}
