#include "formats/intake.h"

#include <stdlib.h>

void intake_free(struct intake *intake)
{
	profile_free(intake->profile);
	free(intake->stack.items);
	free(intake->labels.items);
}

bool intake_count_sample(struct intake *intake, struct error *err)
{
	return ++intake->sample_count <= LIMIT_SAMPLES ||
	       error_set(err, "more than the limit of %d samples", LIMIT_SAMPLES);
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
	if ((intake->frame_count += intake->stack.count) > LIMIT_FRAMES)
		return error_set(err, "more than the limit of %d frames in all", LIMIT_FRAMES);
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
