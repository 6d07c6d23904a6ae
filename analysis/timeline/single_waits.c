#include "analysis/timeline/single_waits.h"

#include <stdlib.h>
#include <string.h>

static const double WHOLE_LIFE = 0.9; /* A share of a thread's time. */

static uint32_t innermost_line(const struct search *search, const struct slice *slice)
{
	struct line_list lines = lines_of(&search->view, slice);
	return lines.count ? lines.items[lines.count - 1] : NO_LINE;
}

/* Then the child's own strip tells what took the time. */
static bool awaits_child(const struct search *search, const struct slice *slice)
{
	const char *state = sample_label(&search->profile->samples.items[slice->sample], "state");
	return search->view.timeline->lifetimes.count > 1 &&
	       (strcmp(state, "wait4") == 0 || strcmp(state, "waitid") == 0);
}

/* These need no statistics to be known, so they are streaks without surprise. Those for a CPU all
 * count as one line's. */
static streak_list find_waits(const struct search *search, enum episode_kind kind)
{
	streak_list waits = { 0 };
	const uint8_t *activities = search->view.activities;
	for (const struct slice *slice = search->thread.first; slice < search->thread.end;
	     slice++) {
		struct streak wait = { { slice, slice + 1 }, NO_LINE, 0, 1, 1, 0 };
		if (kind == EPISODE_WAIT ? !(slice->flags & SLICE_ONE_WAIT)
					 : activities[slice->sample] != ACTIVITY_RUNNABLE ||
						   slice->flags & SLICE_COARSE)
			continue;
		if ((kind == EPISODE_WAIT && awaits_child(search, slice)) ||
		    (search->view.is_go && !lines_of(&search->view, slice).count))
			continue;
		if (kind == EPISODE_WAIT) {
			wait.line = innermost_line(search, slice);
			wait.level = MAX(lines_of(&search->view, slice).count, 1) - 1;
		}
		for (; kind == EPISODE_STARVED && slice + 1 < search->thread.end &&
		       activities[slice[1].sample] == ACTIVITY_RUNNABLE &&
		       !(slice[1].flags & SLICE_COARSE) &&
		       slice[1].when.start_ns == slice->when.end_ns;
		     slice++)
			wait.range.end++;
		if (3 * range_length(wait.range) >= least_episode_ns(&search->view))
			ARRAY_PUSH(waits, wait);
	}
	streaks_sort(&waits);
	return waits;
}

static double share_of_line(const struct search *search, uint32_t line)
{
	double time_ns = 0;
	for (const struct slice *slice = search->thread.first; slice < search->thread.end; slice++)
		if (innermost_line(search, slice) == line)
			time_ns += (double)interval_length(slice->when);
	return time_ns / (double)range_length(search->thread);
}

/* A wait that is all of a stall or a phase takes its place and its line. One that is part of a
 * stall is told by that. */
static void add_wait(struct search *search, enum episode_kind kind, struct range range,
		     enum verdict verdict, bool is_usual_wait, size_t others_end)
{
	struct episode wait = { kind,
				range_time(range),
				range.first->sample,
				innermost_line(search, range.first),
				is_usual_wait,
				verdict == IS_PHASE };
	for (size_t i = search->first_of_thread; i < others_end; i++) {
		struct episode *other = &search->found.items[i];
		int64_t shared_ns = interval_length(interval_overlap(other->when, wait.when));
		if (are_nearly_one(other->when, wait.when)) {
			wait.line = other->line;
			wait.is_phase_too = kind == EPISODE_WAIT && other->kind == EPISODE_PHASE;
			*other = wait;
			return;
		}
		if (other->kind == EPISODE_STALL && shared_ns > interval_length(wait.when) / 2) {
			if (is_usual_wait)
				*other = wait;
			return;
		}
	}
	ARRAY_PUSH(search->found, wait);
}

void single_waits_add(struct search *search, enum episode_kind kind)
{
	streak_list waits = find_waits(search, kind);
	size_t others_end = search->found.count;
	for (size_t first = 0, end; first < waits.count; first = end) {
		end = streaks_end_of_line(&waits, first);
		streak_list notable =
			streaks_notable_among(search, waits.items + first, end - first);
		bool is_usual_wait = notable.count && kind == EPISODE_WAIT &&
				     share_of_line(search, notable.items[0].line) > 0.5;
		ARRAY_FOREACH(wait, notable) {
			struct company company = streak_company(wait, waits.items + first,
								end - first, search->thread);
			enum verdict verdict = verdict_on(search, wait, company, search->thread);
			if (verdict == IS_ROUTINE || company.share >= WHOLE_LIFE)
				break;
			add_wait(search, kind, wait->range,
				 kind == EPISODE_WAIT ? verdict : IS_STALL, is_usual_wait,
				 others_end);
		}
		free(notable.items);
	}
	free(waits.items);
}
