/* formats/profile/copy.h: the parts from which a changed copy of a profile is put together. */
#pragma once
#include "common/key_set.h"
#include "formats/profile/profile.h"

/* A new profile with the types, times, comments and mappings of `from`, at the same indices, but
 * with no timeline. */
struct profile *profile_copy_outline(const struct profile *from);

/* Adds one of `from`'s locations, and its function, to such a copy. Returns its index there. */
uint32_t profile_copy_location(struct profile *copy, const struct profile *from, uint32_t location);

/* Carries samples from one profile to another. All but `to` starts zeroed. */
struct sample_copier {
	struct profile *to;
	ARRAY(uint32_t) stack; /* The next sample's, as locations of `to`. */
	/* Private: the lists of labels that it has met, and their copies. */
	struct key_set lists;
	ARRAY(const struct label *) copies;
};

/* Adds a sample with the labels of `original`, and empties the stack. Returns its index. */
uint32_t sample_copier_add(struct sample_copier *copier, const struct sample *original,
			   int64_t *values);
void sample_copier_free(struct sample_copier *copier);

/* A new profile with the `count` samples at these indices, and only the frames that they use. If
 * `drop` is not NULL, the locations that are set in it are taken out of the stacks: the caller gets
 * a leaf's time, but not its calls. */
struct profile *profile_copy_samples(const struct profile *from, const uint32_t *samples,
				     size_t count, const bool *drop);
/* The same with their part of the timeline, if there is one, and their processes' lifetimes. */
struct profile *profile_copy_timed_samples(const struct profile *from, const uint32_t *samples,
					   size_t count, const bool *drop);

/* For each of one profile's samples, its index in another, which starts as NO_SAMPLE. */
#define NO_SAMPLE UINT32_MAX
NEVER_NULL uint32_t *sample_map_create(size_t count);
/* Adds as much of `from`'s timeline as lies within that of `to`, or all of it if `to` has none yet.
 * The caller then tidies it, unless it has only been cut. */
void profile_add_timeline(struct profile *to, const struct profile *from, const uint32_t *copy_of);
