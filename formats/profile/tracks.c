#include "formats/profile/tracks.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "formats/profile/labels.h"
#include "formats/profile/slices.h"

/* Where there are ids, names do not tell threads apart: a thread may change its name. */
static uint32_t find_track(struct key_set *tracks, const struct sample *sample)
{
	struct entity thread = sample_thread(sample);
	struct {
		int64_t pid, tid;
		const char *name;
	} identity = { sample_process(sample).id, thread.id,
		       thread.id || !*thread.name ? NULL : thread.name };
	return key_set_add(tracks, &identity, sizeof identity).number;
}

uint32_t *profile_tracks(const struct profile *profile, size_t *count)
{
	uint32_t *track_of = xcalloc(profile->samples.count, sizeof *track_of);
	AUTO(key_set_free) struct key_set tracks = { 0 };
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		track_of[i] = i && sample[-1].labels == sample->labels
				      ? track_of[i - 1]
				      : find_track(&tracks, sample);
	}
	*count = tracks.count;
	return track_of;
}

static uint64_t frame_at(const void *profile, uint32_t index, uint32_t level)
{
	const struct sample *sample = &((const struct profile *)profile)->samples.items[index];
	return level < sample->depth ? sample->stack[sample->depth - 1 - level] + UINT64_C(1) : 0;
}

static void reduce(struct profile *profile, size_t most)
{
	struct timeline *timeline = profile->timeline;
	struct sample_source source = { profile, .frame_at = frame_at,
					.period_ns = timeline->period_ns };
	AUTO_FREE uint32_t *track_of = profile_tracks(profile, &source.track_count);
	source.track_of = track_of;
	slices_coarsen(&timeline->slices, &source, most, &timeline->step_ns);
}

void profile_tidy_timeline(struct profile *profile)
{
	if (profile->timeline)
		reduce(profile, TIMELINE_MOST_SLICES);
}

void profile_bound_timeline(struct profile *profile)
{
	if (profile->timeline && profile->timeline->slices.count > TIMELINE_MOST_SLICES)
		reduce(profile, TIMELINE_MOST_SLICES / 2);
}

size_t track_end(const struct timeline *timeline, const uint32_t *track_of, size_t first)
{
	const struct slice *slices = timeline->slices.items;
	size_t end = first;
	while (end < timeline->slices.count &&
	       track_of[slices[end].sample] == track_of[slices[first].sample])
		end++;
	return end;
}
