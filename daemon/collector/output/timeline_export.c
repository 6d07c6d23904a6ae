#include "daemon/collector/output/timeline_export.h"

#include "common/cleanup.h"
#include "formats/profile/copy.h"
#include "formats/profile/tracks.h"

static struct interval in_unix_time(const struct recording *recording, struct interval when)
{
	int64_t shift_ns = recording->start_unix_ns - recording->start_ns;
	return (struct interval){ when.start_ns + shift_ns, when.end_ns + shift_ns };
}

void timeline_export(struct profile *profile, const struct recording *recording,
		     const uint32_t *sample_of)
{
	const struct row_timeline *from = &recording->timeline;
	struct interval whole = { recording->start_ns, recording->end_ns };
	struct timeline *timeline = profile->timeline = timeline_create(
		in_unix_time(recording, whole),
		MIN(from->period_ns ?: recording->period_ns, TIMELINE_LONGEST_PERIOD_NS));
	timeline->step_ns = from->step_ns;

	AUTO_FREE uint32_t *sample_at = sample_map_create(from->rows.count);
	for (const struct row *row = recording->rows; row; row = row->hh.next, sample_of++) {
		if (row->place)
			sample_at[row->place - 1] = *sample_of;
		if (*sample_of != NO_SAMPLE)
			timeline_extend(
				timeline, *sample_of,
				in_unix_time(recording, row->extent.end_ns ? row->extent : whole));
	}
	ARRAY_FOREACH(slice, from->slices)
		if (sample_at[slice->sample] != NO_SAMPLE)
			timeline_add_slice(timeline,
					   (struct slice){ in_unix_time(recording, slice->when),
							   sample_at[slice->sample],
							   slice->flags & SLICE_STORED_FLAGS,
							   slice->waker });
	profile_tidy_timeline(profile);
	ARRAY_FOREACH(origin, from->origins)
		profile_add_lifetime(
			profile,
			(struct lifetime){ (*origin)->pid, (*origin)->program, (*origin)->command,
					   in_unix_time(recording, (*origin)->lifetime),
					   (*origin)->parent });
}
