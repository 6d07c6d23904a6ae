/* analysis/waits/wait_tracks.h: a timeline by thread, with what each slice waits on. */
#pragma once
#include "analysis/waits/kinds.h"

#define NO_TRACK UINT32_MAX
#define NO_SLICE UINT32_MAX

struct track {
	int64_t pid, tid;
	int64_t parent;	     /* Of a first thread's process; 0 if unknown. */
	uint32_t first, end; /* Its slices. */
	uint32_t sample;     /* Any of its samples. */
	struct interval life;
};

struct tracks {
	const struct profile *profile;
	const struct slice *slices;
	size_t slice_count;
	int64_t period_ns;
	int64_t grain_ns; /* The period, or more in a run so long that it would take too many. */
	struct wait_kinds kinds;
	ARRAY(struct track) list;
	uint32_t *track_of; /* By sample. */
};

/* A profile without a timeline has tracks without slices. It must outlive them. */
struct tracks tracks_create(const struct profile *profile);
void tracks_free(struct tracks *tracks);

static inline const struct wait_facts *slice_facts(const struct tracks *tracks, uint32_t slice)
{
	return &tracks->kinds.of[tracks->slices[slice].sample];
}

static inline uint32_t slice_track(const struct tracks *tracks, uint32_t slice)
{
	return tracks->track_of[tracks->slices[slice].sample];
}

/* Whether it is known to be one wait, and so long that its ends mean something. */
bool slice_is_long_wait(const struct tracks *tracks, uint32_t slice);

/* 0 within it. */
static inline int64_t interval_distance(struct interval interval, int64_t time_ns)
{
	return time_ns < interval.start_ns  ? interval.start_ns - time_ns
	       : time_ns >= interval.end_ns ? time_ns - interval.end_ns + 1
					    : 0;
}

/* The first of the track's slices that ends after that time; its `end` if there is none. */
uint32_t track_slice_from(const struct tracks *tracks, uint32_t track, int64_t time_ns);
/* The one at that time, or else the nearest that is no farther than the timeline may be off; or
 * NO_SLICE. */
uint32_t track_slice_near(const struct tracks *tracks, uint32_t track, int64_t time_ns);

/* How far off a slice's ends may be. A quiet process is polled every three periods. */
static inline int64_t tracks_slack_ns(const struct tracks *tracks)
{
	return 3 * MAX(tracks->period_ns, MILLISECOND_NS);
}
