#include "analysis/timeline/episodes.h"

#include "analysis/timeline/single_waits.h"
#include "common/cleanup.h"
#include "formats/profile/address.h"
#include "formats/profile/tracks.h"

#include <string.h>

enum { DEEPEST_PHASES = 3 }; /* Within each other. */
/* Shares of a thread's time. */
static const double LEAST_PHASE = 0.04, LEAST_INNER_PHASE = 0.1;
static const double LASTING = 0.2; /* Of the recording, for a thread. */
/* A line further out names a stall if it explains it nearly as well. */
static const double NEARLY_AS_SURPRISING = 0.7;

static int outermost_first(const void *left, const void *right)
{
	const struct streak *a = left, *b = right;
	return (a->level > b->level) - (a->level < b->level) ?: streaks_longest_first(a, b);
}

static int most_surprising_first(const void *left, const void *right)
{
	const struct streak *a = left, *b = right;
	return (a->surprise < b->surprise) - (a->surprise > b->surprise) ?: outermost_first(a, b);
}

static int earliest_first(const void *left, const void *right)
{
	const struct streak *a = left, *b = right;
	return (a->range.first > b->range.first) - (a->range.first < b->range.first);
}

static void sort_out(const struct search *search, struct range whole, streak_list *stalls,
		     streak_list *phases)
{
	streak_list streaks = streaks_find(search->finder, whole);
	streaks_sort(&streaks);
	for (size_t first = 0, end; first < streaks.count; first = end) {
		end = streaks_end_of_line(&streaks, first);
		streak_list notable =
			streaks_notable_among(search, streaks.items + first, end - first);
		ARRAY_FOREACH(streak, notable) {
			struct company company =
				streak_company(streak, streaks.items + first, end - first, whole);
			enum verdict verdict = verdict_on(search, streak, company, whole);
			if (verdict == IS_ROUTINE) /* And so are the shorter ones. */
				break;
			if (verdict == IS_STALL)
				ARRAY_PUSH(*stalls, *streak);
			else if ((double)range_length(streak->range) >=
				 LEAST_PHASE * (double)range_length(search->thread))
				ARRAY_PUSH(*phases, *streak);
		}
		free(notable.items);
	}
	free(streaks.items);
}

/* Keeps, in their order, those that no earlier one holds any of. */
static void keep_disjoint(streak_list *streaks, struct range whole)
{
	AUTO_FREE uint8_t *is_taken = xcalloc(whole.end - whole.first, 1);
	size_t kept = 0;
	ARRAY_FOREACH(streak, *streaks) {
		/* Neighbours may both claim the slices at which they meet. */
		struct range *range = &streak->range;
		int64_t length_ns = range_length(*range);
		while (range->first < range->end && is_taken[range->first - whole.first])
			range->first++;
		while (range->first < range->end && is_taken[range->end - 1 - whole.first])
			range->end--;
		uint8_t *marks = is_taken + (range->first - whole.first);
		size_t count = range->end - range->first;
		if (!count || range_length(*range) < length_ns - length_ns / 5 ||
		    memchr(marks, 1, count))
			continue;
		memset(marks, 1, count);
		streaks->items[kept++] = *streak;
	}
	streaks->count = kept;
}

static void add(struct search *search, enum episode_kind kind, struct range range, uint32_t line)
{
	const struct slice *middle = range.first + (range.end - range.first) / 2;
	ARRAY_PUSH(search->found,
		   (struct episode){ kind, range_time(range), middle->sample, line, false, false });
}

static bool has_name(const struct search *search, const struct streak *streak)
{
	const struct row *row = &search->lines->rows.items[streak->line];
	return row->line || !is_address_name(row->function);
}

/* Of those that are nearly the same, the outermost that has a name. */
static const struct streak *best_name(const struct search *search, const struct streak *streak,
				      const streak_list *all, double least_surprise)
{
	const struct streak *best = streak;
	ARRAY_FOREACH(other, *all) {
		int by_name = has_name(search, other) - has_name(search, best);
		if ((by_name > 0 || (!by_name && other->level < best->level)) &&
		    other->surprise >= least_surprise &&
		    are_nearly_one(range_time(other->range), range_time(streak->range)))
			best = other;
	}
	return best;
}

/* The caller frees the items. */
static streak_list disjoint_among(streak_list *all, int (*compare)(const void *, const void *),
				  struct range whole)
{
	streak_list chosen = { 0 };
	streaks_sort_by(all, compare);
	ARRAY_FOREACH(streak, *all)
		ARRAY_PUSH(chosen, *streak);
	keep_disjoint(&chosen, whole);
	chosen.count = MIN(chosen.count, MOST_AT_A_LINE);
	return chosen;
}

static void add_stalls(struct search *search, streak_list *all, struct range whole)
{
	streak_list stalls = disjoint_among(all, most_surprising_first, whole);
	ARRAY_FOREACH(stall, stalls) {
		const struct streak *named =
			best_name(search, stall, all, NEARLY_AS_SURPRISING * stall->surprise);
		add(search, EPISODE_STALL, named->range, named->line);
	}
	free(stalls.items);
}

/* The phases of each of a hundred brief processes tell nothing of the run. */
static bool is_worth_listing(const struct search *search, const struct streak *phase, int depth)
{
	double life_ns = (double)range_length(search->thread);
	return life_ns >= LASTING * (double)interval_length(search->view.timeline->whole) &&
	       (!depth || (double)range_length(phase->range) >= LEAST_INNER_PHASE * life_ns);
}

/* Within a stall, an inner line has the same neighbours on both sides only by chance. */
static void drop_parts_of_stalls(streak_list *phases, const streak_list *stalls)
{
	size_t kept = 0;
	ARRAY_FOREACH(phase, *phases) {
		bool is_part = false;
		for (size_t i = 0; i < MIN(stalls->count, MOST_AT_A_LINE) && !is_part; i++) {
			const struct streak *stall = &stalls->items[i];
			is_part = stall->level < phase->level &&
				  interval_length(interval_overlap(range_time(stall->range),
								   range_time(phase->range))) >
					  range_length(phase->range) / 2;
		}
		if (!is_part)
			phases->items[kept++] = *phase;
	}
	phases->count = kept;
}

/* What is usual differs from phase to phase, so each is searched by itself, as is what lies
 * between them. */
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_PHASES bounds it.
static void search_range(struct search *search, struct range whole, int depth)
{
	if (whole.first == whole.end || range_length(whole) < 2 * least_episode_ns(&search->view))
		return;
	streak_list stalls = { 0 }, candidates = { 0 };
	sort_out(search, whole, &stalls, &candidates);
	drop_parts_of_stalls(&candidates, &stalls);
	streak_list phases = disjoint_among(&candidates, outermost_first, whole);
	streaks_sort_by(&phases, earliest_first);
	if (!phases.count || depth == DEEPEST_PHASES) {
		add_stalls(search, &stalls, whole);
	} else {
		const struct slice *rest = whole.first;
		ARRAY_FOREACH(phase, phases) {
			if (is_worth_listing(search, phase, depth))
				add(search, EPISODE_PHASE, phase->range,
				    best_name(search, phase, &candidates, 0)->line);
			search_range(search, (struct range){ rest, phase->range.first }, depth + 1);
			search_range(search, phase->range, depth + 1);
			rest = phase->range.end;
		}
		search_range(search, (struct range){ rest, whole.end }, depth + 1);
	}
	free(stalls.items);
	free(phases.items);
	free(candidates.items);
}

static int by_line_and_start(const void *left, const void *right)
{
	const struct episode *a = left, *b = right;
	return (a->line > b->line) - (a->line < b->line)
		       ?: (a->when.start_ns > b->when.start_ns) -
				  (a->when.start_ns < b->when.start_ns);
}

/* Threads that take turns at a line, for much of the run, each see little of that routine. */
static bool are_turns(const struct episode *first, const struct episode *end,
		      const uint32_t *track_of, struct interval whole)
{
	double sum_ns = 0, covered_ns = 0;
	int64_t reach_ns = 0;
	size_t changes = 0;
	for (const struct episode *episode = first; episode < end; episode++) {
		changes += episode > first &&
			   track_of[episode[-1].sample] != track_of[episode->sample];
		sum_ns += (double)interval_length(episode->when);
		covered_ns += (double)MAX(
			episode->when.end_ns - MAX(episode->when.start_ns, reach_ns), 0);
		reach_ns = MAX(reach_ns, episode->when.end_ns);
	}
	return changes > FEW && covered_ns >= 0.95 * sum_ns &&
	       covered_ns >= ROUTINE * (double)interval_length(whole);
}

static void drop_turns(episode_list *found, const uint32_t *track_of, struct interval whole)
{
	qsort(found->items, found->count, sizeof *found->items, by_line_and_start);
	struct episode *kept = found->items, *all_end = found->items + found->count;
	for (struct episode *first = found->items, *end; first < all_end; first = end) {
		for (end = first; end < all_end && end->line == first->line;)
			end++;
		if (!are_turns(first, end, track_of, whole))
			kept = (struct episode *)memmove(kept, first,
							 (end - first) * sizeof *first) +
			       (end - first);
	}
	found->count = kept - found->items;
}

static int longest_episode_first(const void *left, const void *right)
{
	const struct episode *a = left, *b = right;
	int64_t first = interval_length(a->when), second = interval_length(b->when);
	return (first < second) - (first > second)
		       ?: (a->when.start_ns > b->when.start_ns) - (a->when.start_ns < b->when.start_ns)
		       ?: (a->sample > b->sample) - (a->sample < b->sample);
}

struct episodes episodes_find(const struct profile *profile)
{
	struct episodes episodes = { 0 };
	struct search search = { profile, &episodes.lines,
				 .view = thread_view_create(profile, &episodes.lines) };
	size_t track_count;
	AUTO_FREE uint32_t *track_of = profile_tracks(profile, &track_count);
	search.finder = streak_finder_create(&search.view, track_count);
	const slice_list *slices = &profile->timeline->slices;
	for (size_t first = 0, end; first < slices->count; first = end) {
		end = track_end(profile->timeline, track_of, first);
		search.thread = (struct range){ slices->items + first, slices->items + end };
		search.first_of_thread = search.found.count;
		thread_view_turn_to(&search.view, search.thread);
		search_range(&search, search.thread, 0);
		single_waits_add(&search, EPISODE_WAIT);
		single_waits_add(&search, EPISODE_STARVED);
	}
	streak_finder_free(search.finder);
	thread_view_free(&search.view);
	episodes.list = search.found;
	if (!episodes.list.items)
		return episodes;
	drop_turns(&episodes.list, track_of, profile->timeline->whole);
	qsort(episodes.list.items, episodes.list.count, sizeof(struct episode),
	      longest_episode_first);
	return episodes;
}

void episodes_free(struct episodes *episodes)
{
	free(episodes->list.items);
	ranking_free(&episodes->lines);
}

const char *episode_kind_name(enum episode_kind kind)
{
	static const char *const names[] = { "stall", "wait", "starved", "phase" };
	return names[kind];
}
