#include "analysis/waits/wait_tracks.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "formats/profile/labels.h"
#include "formats/profile/tracks.h"

enum { MOST_GRAINS = 200000 };

/* A process lives before its first thread's first slice, and has a lifetime for each image. */
static void add_lifetimes(struct tracks *tracks)
{
	AUTO(key_set_free) struct key_set pids = { 0 };
	AUTO_FREE uint32_t *first_thread = xcalloc(tracks->list.count, sizeof *first_thread);
	for (size_t i = 0; i < tracks->list.count; i++) {
		const struct track *track = &tracks->list.items[i];
		if (track->pid && track->pid == track->tid)
			first_thread[key_set_add(&pids, &track->pid, sizeof track->pid).number] = i;
	}
	ARRAY_FOREACH(lifetime, tracks->profile->timeline->lifetimes) {
		uint32_t number;
		if (!key_set_find(&pids, &lifetime->pid, sizeof lifetime->pid, &number))
			continue;
		struct track *track = &tracks->list.items[first_thread[number]];
		track->parent = track->parent ?: lifetime->parent;
		/* It may leave the other threads behind, but then has ended long before. */
		struct interval life = interval_hull(track->life, lifetime->when);
		if (track->first < track->end &&
		    life.end_ns - track->life.end_ns > 10 * tracks_slack_ns(tracks))
			life.end_ns = track->life.end_ns;
		track->life = life;
	}
}

static void add_times(struct tracks *tracks)
{
	const struct timeline *timeline = tracks->profile->timeline;
	tracks->slices = timeline->slices.items;
	tracks->slice_count = timeline->slices.count;
	tracks->period_ns = timeline->period_ns;
	tracks->grain_ns = MAX(timeline->period_ns, interval_length(timeline->whole) / MOST_GRAINS);
	for (size_t first = 0, end; first < tracks->slice_count; first = end) {
		end = track_end(timeline, tracks->track_of, first);
		struct track *track = &tracks->list.items[slice_track(tracks, first)];
		track->first = first;
		track->end = end;
		track->life =
			interval_hull(tracks->slices[first].when, tracks->slices[end - 1].when);
	}
	/* What lies between the last slice and a thread's end shows only in the extents. */
	for (size_t i = 0; i < tracks->profile->samples.count; i++) {
		struct track *track = &tracks->list.items[tracks->track_of[i]];
		struct interval life = interval_hull(track->life, timeline_extent(timeline, i));
		if (track->first < track->end &&
		    interval_length(life) - interval_length(track->life) <= tracks_slack_ns(tracks))
			track->life = life;
	}
	add_lifetimes(tracks);
}

struct tracks tracks_create(const struct profile *profile)
{
	size_t count;
	struct tracks tracks = { .profile = profile,
				 .period_ns = 1,
				 .kinds = wait_kinds_find(profile),
				 .track_of = profile_tracks(profile, &count) };
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		if (tracks.track_of[i] >= tracks.list.count)
			ARRAY_PUSH(tracks.list, (struct track){ .pid = sample_process(sample).id,
								.tid = sample_thread(sample).id,
								.sample = i });
	}
	if (profile->timeline && tracks.list.items)
		add_times(&tracks);
	return tracks;
}

void tracks_free(struct tracks *tracks)
{
	wait_kinds_free(&tracks->kinds);
	free(tracks->list.items);
	free(tracks->track_of);
}

bool slice_is_long_wait(const struct tracks *tracks, uint32_t slice)
{
	return tracks->slices[slice].flags & SLICE_ONE_WAIT &&
	       interval_length(tracks->slices[slice].when) >= tracks_slack_ns(tracks);
}

uint32_t track_slice_from(const struct tracks *tracks, uint32_t track, int64_t time_ns)
{
	uint32_t low = tracks->list.items[track].first, high = tracks->list.items[track].end;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		if (tracks->slices[middle].when.end_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

uint32_t track_slice_near(const struct tracks *tracks, uint32_t track, int64_t time_ns)
{
	const struct track *own = &tracks->list.items[track];
	uint32_t next = track_slice_from(tracks, track, time_ns), nearest = NO_SLICE;
	int64_t least_ns = MAX(tracks_slack_ns(tracks), tracks->profile->timeline->step_ns);
	for (uint32_t slice = next > own->first ? next - 1 : next;
	     slice <= next && slice < own->end; slice++) {
		int64_t distance_ns = interval_distance(tracks->slices[slice].when, time_ns);
		if (distance_ns < least_ns) {
			least_ns = distance_ns;
			nearest = slice;
		}
	}
	return nearest;
}
