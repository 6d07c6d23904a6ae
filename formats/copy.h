/* formats/copy.h: the parts from which a changed copy of a profile is put together. */
#pragma once
#include "formats/profile.h"

/* A new profile with the types, times, comments and mappings of `from`, at the same indices. */
struct profile *profile_copy_outline(const struct profile *from);

/* Adds one of `from`'s locations, and its function, to such a copy. Returns its index there. */
uint32_t profile_copy_location(struct profile *copy, const struct profile *from, uint32_t location);

/* A new profile with the `count` samples at these indices, and only the frames that they use. */
struct profile *profile_copy_samples(const struct profile *from, const uint32_t *samples,
				     size_t count);
