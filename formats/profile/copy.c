#include "formats/profile/copy.h"

#include "common/cleanup.h"

#include <string.h>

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

void sample_copier_add(struct sample_copier *copier, const struct sample *original, int64_t *values)
{
	struct key list = key_set_add(&copier->lists, &original->labels, sizeof original->labels);
	if (list.number >= copier->copies.count)
		ARRAY_PUSH(copier->copies, profile_labels(copier->to, original));
	profile_add_sample(copier->to,
			   &(struct sample){ .stack = copier->stack.items,
					     .labels = copier->copies.items[list.number],
					     .values = values,
					     .depth = copier->stack.count,
					     .label_count = original->label_count });
	copier->stack.count = 0;
}

void sample_copier_free(struct sample_copier *copier)
{
	free(copier->stack.items);
	key_set_free(&copier->lists);
	free(copier->copies.items);
}

uint32_t profile_copy_location(struct profile *copy, const struct profile *from, uint32_t location)
{
	struct location copied = from->locations.items[location];
	copied.function = profile_add_function(copy, &from->functions.items[copied.function]);
	return profile_add_location(copy, &copied);
}

struct profile *profile_copy_samples(const struct profile *from, const uint32_t *samples,
				     size_t count, const bool *drop)
{
	AUTO(sample_copier_free) struct sample_copier copier = { .to = profile_copy_outline(from) };
	/* Each location's index in the copy, plus 1. */
	AUTO_FREE uint32_t *copied = xcalloc(from->locations.count, sizeof *copied);
	AUTO_FREE int64_t *values = xcalloc(from->types.count, sizeof *values);
	size_t calls_type;
	bool has_calls = profile_find_calls(from, &calls_type);
	for (size_t i = 0; i < count; i++) {
		const struct sample *sample = &from->samples.items[samples[i]];
		for (const uint32_t *at = sample->stack; at < sample->stack + sample->depth; at++) {
			if (drop && drop[*at])
				continue;
			copied[*at] =
				copied[*at] ?: profile_copy_location(copier.to, from, *at) + 1;
			ARRAY_PUSH(copier.stack, copied[*at] - 1);
		}
		memcpy(values, sample->values, from->types.count * sizeof *values);
		if (has_calls && drop && sample->depth && drop[sample->stack[0]])
			values[calls_type] = 0;
		sample_copier_add(&copier, sample, values);
	}
	return copier.to;
}
