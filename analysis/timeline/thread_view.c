#include "analysis/timeline/thread_view.h"

#include "analysis/select/frames.h"
#include "analysis/select/ownership.h"
#include "common/cleanup.h"

struct thread_view thread_view_create(const struct profile *profile, struct ranking *lines)
{
	AUTO_FREE uint32_t *row_of = ranking_group_frames(lines, profile, GROUP_BY_LINE);
	AUTO_FREE uint8_t *traits = frame_traits(profile), *owners = frame_owners(profile);
	AUTO_FREE size_t *last_holder = xcalloc(lines->rows.count, sizeof *last_holder);
	struct thread_view view = { profile->timeline, lines->rows.count,
				    xcalloc(profile->samples.count, 1),
				    .first_line =
					    xcalloc(profile->samples.count + 1, sizeof(size_t)) };
	view.is_go = profile_has_go(profile);
	ARRAY(uint32_t) all = { .items = xcalloc(1, sizeof(uint32_t)), .capacity = 1 };
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		uint32_t depth = depth_without_start_up(sample, traits);
		uint8_t best = best_owner(sample, depth, traits, owners);
		for (uint32_t level = view.is_go && best <= OWNER_RUNTIME ? 0 : depth;
		     level-- > 0;) {
			uint32_t location = sample->stack[level], line = row_of[location];
			if (owners[location] < best || traits[location] & FRAME_MARKER ||
			    last_holder[line] == i + 1)
				continue;
			last_holder[line] = i + 1;
			ARRAY_PUSH(all, line);
		}
		view.first_line[i + 1] = all.count;
		view.activities[i] = sample_activity(sample);
	}
	view.lines = all.items;
	return view;
}

void thread_view_free(struct thread_view *view)
{
	free(view->activities);
	free(view->first_line);
	free(view->lines);
}

/* Such is the time that a rare poll stands for. The poll has a slice of its own. */
static bool is_between_polls(const struct thread_view *view, const struct slice *slice)
{
	return slice->flags & SLICE_COARSE && !view->timeline->step_ns;
}

void thread_view_turn_to(struct thread_view *view, struct range thread)
{
	int64_t unseen_ns = 0, polls = 1;
	for (const struct slice *slice = thread.first; slice < thread.end; slice++) {
		if (is_between_polls(view, slice))
			unseen_ns += interval_length(slice->when);
		else
			polls += slice > thread.first && is_between_polls(view, slice - 1);
	}
	view->spacing_ns = unseen_ns > range_length(thread) / 4
				   ? MIN(unseen_ns / polls, TIMELINE_LONGEST_PERIOD_NS)
				   : 0;
}

double evidence_of(const struct thread_view *view, const struct slice *slice)
{
	if (view->activities[slice->sample] == ACTIVITY_RUNNABLE || !lines_of(view, slice).count ||
	    is_between_polls(view, slice))
		return 0;
	return slice_observations(slice, MAX(view->timeline->period_ns, view->spacing_ns),
				  view->timeline->step_ns);
}
