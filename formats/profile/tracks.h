/* formats/profile/tracks.h: a profile's timeline by thread. */
#pragma once
#include "formats/profile/profile.h"

/* Beyond this many slices, a timeline that is read or merged is coarsened. */
enum { TIMELINE_MOST_SLICES = 1500000 };

/* Each sample's track, for the caller to free. They are numbered as they first appear. */
uint32_t *profile_tracks(const struct profile *profile, size_t *count);

/* Sorts the slices by track and then by time, which is how every reader and copy leaves them.
 * Accepts a profile without a timeline, as does the next. */
void profile_tidy_timeline(struct profile *profile);
/* For one that is still growing: does nothing until it is over the limit. */
void profile_bound_timeline(struct profile *profile);

/* Where the track ends whose first slice is at `first`. */
size_t track_end(const struct timeline *timeline, const uint32_t *track_of, size_t first);
