/* formats/profile/placement.h: how each sample's values are spread over its profile's timeline.
 *
 * They follow its slices, by length. A sample that has none follows its guide, within its own
 * extent, and failing that is spread evenly over the extent. report/html/page/stretch.js does the
 * same. */
#pragma once
#include "formats/profile/profile.h"

#define NO_GUIDE UINT32_MAX

/* For each sample, itself if it has slices; or else the one of its thread with slices whose stack
 * is most like its own; or NO_GUIDE. The caller frees the list. */
uint32_t *placement_guides(const struct profile *profile);

/* Replaces *profile by a stretch's part of each sample. Stretches that meet add up exactly. The
 * stretch must overlap the timeline. */
void profile_cut(struct profile **profile, struct interval stretch);

/* Part of a sample's value, at one time. */
struct piece {
	struct interval when;
	int64_t value;
	uint32_t sample, track;
};

typedef ARRAY(struct piece) piece_list;

/* By track, as profile_tracks() numbers them, and then by time. Each sample's add up to its value
 * of that type, which is not negative. The caller frees the items. */
piece_list placement_pieces(const struct profile *profile, size_t type);
