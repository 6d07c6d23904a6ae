/* Each line has a running sum of log-likelihood ratios, as in Page's CUSUM test: being on the stack
 * nearly always, against being there as often as in the whole range. */
#include "analysis/timeline/streaks.h"

#include <math.h>
#include <stdlib.h>

static const double NEARLY_ALWAYS = 0.95;
static const double USUAL_SHARE = 0.9;	 /* A line that has more is the thread's routine. */
static const double FALSE_ALARMS = 1e-3; /* For each range that is searched, if there are few. */
static const double LONGEST_DIP = 15;	 /* What a streak may lose, and still go on. */

enum { CROWD = 8, FEW_THREADS = 8 };

struct tally {
	double observations;
	double gain, loss; /* For an observation with the line, and for one without. */
	double sum, seen_until;
	double opened_at, held, best_held, best_span; /* Observations, of the streak under way. */
	struct streak best;
};

struct streak_finder {
	const struct thread_view *view;
	struct tally *tallies; /* By line. */
	ARRAY(uint32_t) present;
	double false_alarms, total, chance;
	streak_list found;
};

struct streak_finder *streak_finder_create(const struct thread_view *view, size_t thread_count)
{
	struct streak_finder finder = { view, xcalloc(view->line_count, sizeof(struct tally)),
					.false_alarms = FALSE_ALARMS * FEW_THREADS /
							(double)MAX(thread_count, FEW_THREADS) };
	return xmemdup(&finder, sizeof finder);
}

void streak_finder_free(struct streak_finder *finder)
{
	free(finder->tallies);
	free(finder->present.items);
	free(finder);
}

static void weigh_lines(struct streak_finder *finder, struct range range)
{
	double total = 0;
	for (const struct slice *slice = range.first; slice < range.end; slice++) {
		double evidence = evidence_of(finder->view, slice);
		struct line_list lines = lines_of(finder->view, slice);
		for (size_t i = 0; evidence > 0 && i < lines.count; i++) {
			struct tally *tally = &finder->tallies[lines.items[i]];
			if (!tally->observations)
				ARRAY_PUSH(finder->present, lines.items[i]);
			tally->observations += evidence;
		}
		total += evidence;
	}
	ARRAY_FOREACH(line, finder->present) {
		struct tally *tally = &finder->tallies[*line];
		double share = tally->observations / total;
		tally->gain = share > USUAL_SHARE ? 0 : log(NEARLY_ALWAYS / share);
		tally->loss = share > USUAL_SHARE ? 0 : log((1 - share) / (1 - NEARLY_ALWAYS));
	}
	finder->total = total;
	finder->chance = log(fmax(total * (double)finder->present.count, 1) / finder->false_alarms);
}

static void close_streak(struct streak_finder *finder, struct tally *tally)
{
	struct streak streak = tally->best;
	streak.surprise -= finder->chance;
	streak.share = tally->best_held / fmax(tally->best_span, 1);
	streak.share_elsewhere = (tally->observations - tally->best_held) /
				 fmax(finder->total - tally->best_span, 1);
	if (streak.range.first && 3 * range_length(streak.range) >= least_episode_ns(finder->view))
		ARRAY_PUSH(finder->found, streak);
	tally->best = (struct streak){ 0 };
	tally->sum = 0;
}

static void observe(struct streak_finder *finder, const struct slice *slice, double before,
		    double evidence)
{
	struct line_list lines = lines_of(finder->view, slice);
	for (size_t level = 0; level < lines.count; level++) {
		struct tally *tally = &finder->tallies[lines.items[level]];
		if (!tally->gain)
			continue;
		tally->sum -= (before - tally->seen_until) * tally->loss;
		tally->seen_until = before + evidence;
		/* A short streak that runs into a long one is not its start. */
		if (tally->sum <= tally->best.surprise / 2 ||
		    tally->sum < tally->best.surprise - LONGEST_DIP)
			close_streak(finder, tally);
		if (!tally->best.range.first) {
			tally->best = (struct streak){
				{ slice, slice }, lines.items[level], level, 0, 0, 0
			};
			tally->opened_at = before;
			tally->held = 0;
		}
		tally->held += evidence;
		tally->sum += evidence * tally->gain;
		if (tally->sum > tally->best.surprise) {
			tally->best.surprise = tally->sum;
			tally->best.range.end = slice + 1;
			tally->best_held = tally->held;
			tally->best_span = tally->seen_until - tally->opened_at;
		}
	}
}

streak_list streaks_find(struct streak_finder *finder, struct range range)
{
	finder->found = (streak_list){ 0 };
	weigh_lines(finder, range);
	double before = 0;
	for (const struct slice *slice = range.first; slice < range.end; slice++) {
		double evidence = evidence_of(finder->view, slice);
		if (evidence > 0)
			observe(finder, slice, before, evidence);
		before += evidence;
	}
	ARRAY_FOREACH(line, finder->present) {
		close_streak(finder, &finder->tallies[*line]);
		finder->tallies[*line] = (struct tally){ 0 };
	}
	finder->present.count = 0;
	return finder->found;
}

static int by_line_and_time(const void *left, const void *right)
{
	const struct streak *a = left, *b = right;
	return (a->line > b->line) - (a->line < b->line)
		       ?: (a->range.first > b->range.first) - (a->range.first < b->range.first);
}

void streaks_sort(streak_list *streaks)
{
	if (streaks->items)
		qsort(streaks->items, streaks->count, sizeof *streaks->items, by_line_and_time);
}

struct company streak_company(const struct streak *streak, const struct streak *all, size_t count,
			      struct range whole)
{
	const double even = 0.25; /* The most that intervals may vary, relative to their mean. */
	struct company company = { 0 };
	double length = (double)range_length(streak->range), sum = 0, squares = 0;
	size_t shorter = 0;
	int64_t last_start_ns = 0;
	for (const struct streak *other = all; other < all + count; other++) {
		double ratio = (double)range_length(other->range) / length;
		if (ratio < 1.0 / 3)
			continue;
		int64_t start_ns = other->range.first->when.start_ns;
		double interval = company.count++ ? (double)(start_ns - last_start_ns) : 0;
		last_start_ns = start_ns;
		sum += interval;
		squares += interval * interval;
		shorter += ratio < 2.0 / 3;
		company.share += ratio * length / (double)range_length(whole);
	}
	double intervals = (double)company.count - 1;
	company.is_regular = intervals > 1 && squares * intervals <= (1 + even * even) * sum * sum;
	company.is_tail = shorter >= CROWD && 2 * shorter >= company.count;
	return company;
}
