#include "formats/input/builder.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

void intake_free(struct intake *intake)
{
	profile_free(intake->profile);
	free(intake->stack.items);
	free(intake->labels.items);
	key_set_free(&intake->frame_digests);
}

bool intake_count_sample(struct intake *intake, struct error *err)
{
	return ++intake->sample_count <= LIMIT_SAMPLES ||
	       error_set(err, "more than the limit of %d samples", LIMIT_SAMPLES);
}

bool intake_count_frames(struct intake *intake, size_t count, struct error *err)
{
	return (intake->frame_count += count) <= LIMIT_FRAMES ||
	       error_set(err, "more than the limit of %d frames in all", LIMIT_FRAMES);
}

bool intake_count_distinct(struct intake *intake, const char *frame, struct error *err)
{
	const Bytef *bytes = (const Bytef *)frame;
	uInt size = strlen(frame);
	uint32_t digest[] = { crc32(0, bytes, size), adler32(0, bytes, size) };
	return key_set_add(&intake->frame_digests, digest, sizeof digest).number <
		       LIMIT_TABLE_ENTRIES ||
	       intake_refuse_frame(intake, err);
}

bool intake_refuse_depth(struct error *err)
{
	return error_set(err, "a stack is deeper than the limit of %d frames", LIMIT_DEPTH);
}

bool intake_refuse_sum(struct error *err)
{
	return error_set(err, "its values add up to more than 64 bits hold");
}

bool intake_refuse_frame(const struct intake *intake, struct error *err)
{
	if (intake->stack.count == LIMIT_DEPTH)
		return intake_refuse_depth(err);
	return error_set(err, "more than the limit of %d distinct frames", LIMIT_TABLE_ENTRIES);
}

bool intake_add_sample(struct intake *intake, int64_t *values, struct error *err)
{
	for (size_t i = 0; i < intake->profile->types.count; i++)
		if (!add_magnitude(&intake->magnitudes[i], values[i]))
			return intake_refuse_sum(err);
	struct sample sample = {
		.stack = intake->stack.items,
		.labels = intake->labels.items,
		.values = values,
		.depth = intake->stack.count,
		.label_count = intake->labels.count,
	};
	profile_add_sample(intake->profile, &sample);
	intake->stack.count = intake->labels.count = 0;
	return true;
}
