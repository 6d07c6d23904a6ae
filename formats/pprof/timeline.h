/* formats/pprof/timeline.h: the timeline as it stands in a pprof file, in fields that other readers
 * pass over. docs/reference/profile.md has the layout. */
#pragma once
#include "common/file.h"
#include "formats/profile/profile.h"

/* The samples that a timeline is for: those of the file since the timeline before it. */
struct timed_samples {
	ARRAY(uint32_t) indices; /* In the profile, for each of them. */
	uint32_t digest;
};

/* Shows that another tool has changed, dropped or sorted samples. It starts as 0. */
uint32_t timed_samples_digest(uint32_t digest, const int64_t *values, size_t count);

/* A Timeline message, for all of the profile's samples. The caller frees its data. */
struct bytes pprof_timeline_encode(const struct profile *profile);
/* Adds one to the profile's timeline, which it may create. After a failure that is fit only to be
 * freed. */
MUST_CHECK bool pprof_timeline_decode(struct bytes message, const struct timed_samples *samples,
				      struct profile *profile, struct error *err);
