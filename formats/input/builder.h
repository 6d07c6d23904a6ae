/* formats/input/builder.h: puts a file's samples into a profile, and holds them to the limits. */
#pragma once
#include "common/key_set.h"
#include "formats/profile/limits.h"
#include "formats/profile/profile.h"

struct intake {
	struct profile *profile; /* Owned, until it is taken. All else starts zeroed. */
	ARRAY(uint32_t) stack;	 /* This, leaf first, and the labels are the next sample's. */
	ARRAY(struct label) labels;
	size_t sample_count, frame_count;
	struct key_set frame_digests;
	int64_t magnitudes[LIMIT_TYPES];
};

void intake_free(struct intake *intake);

/* For a first pass over a file, which refuses an oversized one before anything is built. */
MUST_CHECK bool intake_count_sample(struct intake *intake, struct error *err);
MUST_CHECK bool intake_count_frames(struct intake *intake, size_t count, struct error *err);
/* For a pass of its own, which only a text of more frames than may be distinct needs. */
static inline bool intake_may_have_too_many_distinct(const struct intake *intake)
{
	return intake->frame_count > LIMIT_TABLE_ENTRIES;
}
MUST_CHECK bool intake_count_distinct(struct intake *intake, const char *frame, struct error *err);

/* The errors for a reader that meets a limit before the intake does. They return false. */
bool intake_refuse_depth(struct error *err);
bool intake_refuse_sum(struct error *err);

bool intake_refuse_frame(const struct intake *intake, struct error *err); /* Private. */

/* Adds the caller of the frames that the stack has so far. */
MUST_CHECK static inline bool intake_add_frame(struct intake *intake, uint32_t location,
					       struct error *err)
{
	if (intake->stack.count == LIMIT_DEPTH || location >= LIMIT_TABLE_ENTRIES)
		return intake_refuse_frame(intake, err);
	ARRAY_PUSH(intake->stack, location);
	return true;
}

/* Takes a value for each type, and empties the stack and the labels. */
MUST_CHECK bool intake_add_sample(struct intake *intake, int64_t *values, struct error *err);
