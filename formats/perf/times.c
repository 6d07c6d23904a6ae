#include "formats/perf/times.h"

#include "formats/profile/tracks.h"

#include <math.h>
#include <stdlib.h>

enum { ENOUGH_GAPS = 4096 };
static const double LONGEST_SECONDS = 1e9;

static size_t thread_number(struct perf_times *times, int64_t tid)
{
	struct key key = key_set_add(&times->tids, &tid, sizeof tid);
	if (key.is_new) {
		ARRAY_PUSH(times->latest_seconds, 0);
		ARRAY_PUSH(times->open, (struct slice){ 0 });
	}
	return key.number;
}

void perf_times_note(struct perf_times *times, int64_t tid, double seconds)
{
	if (!(seconds > 0))
		return;
	times->first_seconds = MIN(times->first_seconds ?: seconds, seconds);
	times->last_seconds = MAX(times->last_seconds, seconds);
	size_t thread = thread_number(times, tid);
	double *latest = &times->latest_seconds.items[thread];
	if (*latest > 0 && seconds > *latest && times->gaps.count < ENOUGH_GAPS)
		ARRAY_PUSH(times->gaps, seconds - *latest);
	*latest = seconds;
}

static int smaller_first(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;
	return (a > b) - (a < b);
}

/* An event that is no clock shows its period only in the gaps. A short one among them keeps the
 * samples of a burst from weighing less than the others. */
static int64_t period_of(struct perf_times *times, const struct profile *profile)
{
	if (profile->period > 0 && unit_nanoseconds(profile->period_type.unit) == 1)
		return profile->period;
	if (!times->gaps.items)
		return MILLISECOND_NS;
	qsort(times->gaps.items, times->gaps.count, sizeof(double), smaller_first);
	return llround(times->gaps.items[times->gaps.count / 5] * SECOND_NS);
}

void perf_times_begin(struct perf_times *times, struct profile *profile)
{
	double seconds = times->last_seconds - times->first_seconds;
	if (!times->first_seconds || !(seconds < LONGEST_SECONDS))
		return;
	profile->duration_ns = (int64_t)(seconds * SECOND_NS);
	int64_t period_ns = MIN(MAX(period_of(times, profile), 1), TIMELINE_LONGEST_PERIOD_NS);
	profile->timeline = timeline_create(
		(struct interval){ 0, llround(seconds * SECOND_NS) + period_ns }, period_ns);
}

void perf_times_add(struct perf_times *times, struct profile *profile, int64_t tid, double seconds,
		    uint32_t sample)
{
	if (!profile->timeline || !(seconds > 0))
		return;
	int64_t time_ns = llround((seconds - times->first_seconds) * SECOND_NS),
		period_ns = profile->timeline->period_ns;
	size_t thread = thread_number(times, tid);
	struct slice *open = &times->open.items[thread];
	if (open->when.end_ns && time_ns > open->when.start_ns &&
	    time_ns <= open->when.end_ns + period_ns / 2)
		open->when.end_ns = time_ns;
	timeline_add_slice(profile->timeline, *open);
	*open = (struct slice){ { time_ns, time_ns + period_ns }, sample, 0, 0 };
	profile_bound_timeline(profile);
}

void perf_times_end(struct perf_times *times, struct profile *profile)
{
	if (!profile->timeline)
		return;
	ARRAY_FOREACH(open, times->open)
		timeline_add_slice(profile->timeline, *open);
	profile_tidy_timeline(profile);
}

void perf_times_free(struct perf_times *times)
{
	key_set_free(&times->tids);
	free(times->latest_seconds.items);
	free(times->open.items);
	free(times->gaps.items);
}
