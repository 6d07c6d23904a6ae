/* formats/input/builder.h: puts a file's samples into a profile, and holds them to the limits. */
#pragma once
#include "common/key_set.h"
#include "formats/profile/limits.h"
#include "formats/profile/profile.h"

struct builder {
	struct profile *profile; /* Owned, until it is taken. All else starts zeroed. */
	ARRAY(uint32_t) stack;	 /* This, leaf first, and the labels are the next sample's. */
	ARRAY(struct label) labels;
	uint32_t last_added; /* Its index in the profile. */
	size_t sample_count, frame_count;
	struct key_set frame_digests;
	int64_t magnitudes[LIMIT_TYPES];
};

void builder_free(struct builder *builder);

/* For a first pass over a file, which refuses an oversized one before anything is built. */
MUST_CHECK bool builder_count_sample(struct builder *builder, struct error *err);
MUST_CHECK bool builder_count_frames(struct builder *builder, size_t count, struct error *err);
/* For a pass of its own, which only a text of more frames than may be distinct needs. */
static inline bool builder_may_have_too_many_distinct(const struct builder *builder)
{
	return builder->frame_count > LIMIT_TABLE_ENTRIES;
}
MUST_CHECK bool builder_count_distinct(struct builder *builder, const char *frame,
				       struct error *err);

/* The errors for a reader that meets a limit before the builder does. They return false. */
bool builder_refuse_depth(struct error *err);
bool builder_refuse_sum(struct error *err);

bool builder_refuse_frame(const struct builder *builder, struct error *err); /* Private. */

/* Adds the caller of the frames that the stack has so far. */
MUST_CHECK static inline bool builder_add_frame(struct builder *builder, uint32_t location,
						struct error *err)
{
	if (builder->stack.count == LIMIT_DEPTH || location >= LIMIT_TABLE_ENTRIES)
		return builder_refuse_frame(builder, err);
	ARRAY_PUSH(builder->stack, location);
	return true;
}

/* Takes a value for each type, and empties the stack and the labels. */
MUST_CHECK bool builder_add_sample(struct builder *builder, int64_t *values, struct error *err);
