/* formats/perf/times.h: the times of perf's samples, as a timeline. A sample lasts from its time
 * for a period, or until its thread's next. */
#pragma once
#include "common/key_set.h"
#include "formats/profile/profile.h"

/* Starts zeroed. */
struct perf_times {
	double first_seconds, last_seconds;
	struct key_set tids;
	ARRAY(double) latest_seconds; /* These two, for each of `tids`. */
	ARRAY(struct slice) open;
	ARRAY(double) gaps;
};

/* In a first pass over the samples. `seconds` is 0 for one without a time. */
void perf_times_note(struct perf_times *times, int64_t tid, double seconds);
/* Then this gives the profile its duration and, if there are times, a timeline. */
void perf_times_begin(struct perf_times *times, struct profile *profile);
void perf_times_add(struct perf_times *times, struct profile *profile, int64_t tid, double seconds,
		    uint32_t sample);
void perf_times_end(struct perf_times *times, struct profile *profile);
void perf_times_free(struct perf_times *times);
