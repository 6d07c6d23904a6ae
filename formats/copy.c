#include "formats/copy.h"

#include "common/cleanup.h"

struct profile *profile_copy_outline(const struct profile *from)
{
	struct profile *copy = profile_create();
	ARRAY_FOREACH(type, from->types)
		profile_add_type(copy, type->name, type->unit);
	copy->default_type = from->default_type;
	copy->period_type.name = profile_string(copy, from->period_type.name);
	copy->period_type.unit = profile_string(copy, from->period_type.unit);
	copy->period = from->period;
	copy->start_unix_ns = from->start_unix_ns;
	copy->duration_ns = from->duration_ns;
	ARRAY_FOREACH(comment, from->comments)
		profile_add_comment(copy, "%s", *comment);
	ARRAY_FOREACH(mapping, from->mappings)
		profile_add_mapping(copy, mapping);
	return copy;
}

uint32_t profile_copy_location(struct profile *copy, const struct profile *from, uint32_t location)
{
	struct location copied = from->locations.items[location];
	copied.function = profile_add_function(copy, &from->functions.items[copied.function]);
	return profile_add_location(copy, &copied);
}

struct profile *profile_copy_samples(const struct profile *from, const uint32_t *samples,
				     size_t count)
{
	struct profile *copy = profile_copy_outline(from);
	/* Each location's index in the copy, plus 1. */
	AUTO_FREE uint32_t *copied = xcalloc(from->locations.count, sizeof *copied);
	for (size_t i = 0; i < count; i++) {
		struct sample sample = from->samples.items[samples[i]];
		AUTO_FREE uint32_t *stack = xcalloc(sample.depth, sizeof *stack);
		for (uint32_t level = 0; level < sample.depth; level++) {
			uint32_t location = sample.stack[level];
			if (!copied[location])
				copied[location] = profile_copy_location(copy, from, location) + 1;
			stack[level] = copied[location] - 1;
		}
		sample.stack = stack;
		profile_add_sample(copy, &sample);
	}
	return copy;
}
