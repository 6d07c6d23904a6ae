/* formats/profile/timeline.h: when a profile's samples happened.
 *
 * The samples' values say how much; their slices only say how that is spread over time. Times are
 * nanoseconds since 1970, or from 0 in a profile that does not say when it was recorded. */
#pragma once
#include "common/memory.h"

#include <stdint.h>

#define TIMELINE_LONGEST_PERIOD_NS (3600 * SECOND_NS)

struct interval {
	int64_t start_ns, end_ns;
};

static inline int64_t interval_length(struct interval interval)
{
	return interval.end_ns - interval.start_ns;
}

/* Its length is 0 or less if they do not meet. */
static inline struct interval interval_overlap(struct interval a, struct interval b)
{
	return (struct interval){ MAX(a.start_ns, b.start_ns), MIN(a.end_ns, b.end_ns) };
}

/* One that is all zeros stands for none. */
static inline struct interval interval_hull(struct interval a, struct interval b)
{
	if (!a.end_ns || !b.end_ns)
		return a.end_ns ? a : b;
	return (struct interval){ MIN(a.start_ns, b.start_ns), MAX(a.end_ns, b.end_ns) };
}

enum slice_flag {
	SLICE_ONE_WAIT = 1,  /* The thread never ran in it. */
	SLICE_CONTINUES = 2, /* It is the same wait as the thread's slice before it. */
	SLICE_SAME_WAIT = SLICE_ONE_WAIT | SLICE_CONTINUES,
	SLICE_COARSE = 4, /* Its sample is one of many that the time may have had. */
	SLICE_STORED_FLAGS = 7,
	SLICE_SAVED = 8, /* The collector's: a checkpoint has it. */
};

/* A waker is a thread's id; or with the first of these, that of a process of which only that much
 * is known. 0 is none. */
enum { WAKER_PROCESS = 1 << 23, WAKER_LIMIT = 1 << 24 };

/* A time that one thread spent in one sample. */
struct slice {
	struct interval when;
	uint32_t sample;
	uint32_t flags : 8;
	uint32_t waker : 24; /* Who ended the wait or, if it goes on, has to. */
};

/* A process, from its start or its exec to its end or its next exec. */
struct lifetime {
	int64_t pid;
	const char *program, *command; /* The profile's strings. */
	struct interval when;
	int64_t parent; /* 0 if unknown. */
};

typedef ARRAY(struct slice) slice_list;

struct timeline {
	int64_t origin_ns; /* The recording's start, which a cut leaves as it is. */
	struct interval whole;
	int64_t period_ns; /* Between two observations of a thread. */
	int64_t step_ns;   /* The same among coarse slices; 0 if there are none. */
	slice_list slices;
	/* By sample, from its first time to its last. This is all that is known of one that is too
	 * brief for a slice, or lost its slices to coarsening. */
	ARRAY(struct interval) extents;
	ARRAY(struct lifetime) lifetimes;
};

NEVER_NULL struct timeline *timeline_create(struct interval whole, int64_t period_ns);
void timeline_free(struct timeline *timeline); /* Accepts NULL. */

/* For one that is to hold the other's slices too. Its whole stays. */
void timeline_take_facts(struct timeline *timeline, const struct timeline *other);

/* These two leave out what lies outside the whole. */
void timeline_add_slice(struct timeline *timeline, struct slice slice);
void timeline_extend(struct timeline *timeline, uint32_t sample, struct interval when);
/* All of the timeline, if nothing more is known. */
struct interval timeline_extent(const struct timeline *timeline, uint32_t sample);

/* How many observations a slice stands for; at least one. */
static inline double slice_observations(const struct slice *slice, int64_t period_ns,
					int64_t step_ns)
{
	int64_t spacing_ns = slice->flags & SLICE_COARSE ? step_ns ?: INT64_MAX : period_ns;
	return MAX(1, (double)interval_length(slice->when) / (double)spacing_ns);
}
