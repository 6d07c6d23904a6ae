#include "formats/input/builder.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

void builder_free(struct builder *builder)
{
	profile_free(builder->profile);
	free(builder->stack.items);
	free(builder->labels.items);
	key_set_free(&builder->frame_digests);
}

bool builder_count_sample(struct builder *builder, struct error *err)
{
	return ++builder->sample_count <= LIMIT_SAMPLES ||
	       error_set(err, "more than the limit of %d samples", LIMIT_SAMPLES);
}

bool builder_count_frames(struct builder *builder, size_t count, struct error *err)
{
	return (builder->frame_count += count) <= LIMIT_FRAMES ||
	       error_set(err, "more than the limit of %d frames in all", LIMIT_FRAMES);
}

bool builder_count_distinct(struct builder *builder, const char *frame, struct error *err)
{
	const Bytef *bytes = (const Bytef *)frame;
	uInt size = strlen(frame);
	uint32_t digest[] = { crc32(0, bytes, size), adler32(0, bytes, size) };
	return key_set_add(&builder->frame_digests, digest, sizeof digest).number <
		       LIMIT_TABLE_ENTRIES ||
	       builder_refuse_frame(builder, err);
}

bool builder_refuse_depth(struct error *err)
{
	return error_set(err, "a stack is deeper than the limit of %d frames", LIMIT_DEPTH);
}

bool builder_refuse_sum(struct error *err)
{
	return error_set(err, "its values add up to more than 64 bits hold");
}

bool builder_refuse_frame(const struct builder *builder, struct error *err)
{
	if (builder->stack.count == LIMIT_DEPTH)
		return builder_refuse_depth(err);
	return error_set(err, "more than the limit of %d distinct frames", LIMIT_TABLE_ENTRIES);
}

bool builder_add_sample(struct builder *builder, int64_t *values, struct error *err)
{
	for (size_t i = 0; i < builder->profile->types.count; i++)
		if (!add_magnitude(&builder->magnitudes[i], values[i]))
			return builder_refuse_sum(err);
	struct sample sample = {
		.stack = builder->stack.items,
		.labels = builder->labels.items,
		.values = values,
		.depth = builder->stack.count,
		.label_count = builder->labels.count,
	};
	builder->last_added = profile_add_sample(builder->profile, &sample);
	builder->stack.count = builder->labels.count = 0;
	return true;
}
