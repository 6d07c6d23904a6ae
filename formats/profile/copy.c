#include "formats/profile/copy.h"

#include "common/cleanup.h"
#include "formats/profile/labels.h"
#include "formats/profile/tracks.h"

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
	copy->thinning = from->thinning;
	ARRAY_FOREACH(comment, from->comments)
		profile_add_comment(copy, "%s", *comment);
	ARRAY_FOREACH(mapping, from->mappings)
		profile_add_mapping(copy, mapping);
	return copy;
}

uint32_t sample_copier_add(struct sample_copier *copier, const struct sample *original,
			   int64_t *values)
{
	struct key list = key_set_add(&copier->lists, &original->labels, sizeof original->labels);
	if (list.number >= copier->copies.count)
		ARRAY_PUSH(copier->copies, profile_labels(copier->to, original));
	uint32_t index = profile_add_sample(
		copier->to, &(struct sample){ .stack = copier->stack.items,
					      .labels = copier->copies.items[list.number],
					      .values = values,
					      .depth = copier->stack.count,
					      .label_count = original->label_count });
	copier->stack.count = 0;
	return index;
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

static struct profile *copy_samples(const struct profile *from, const uint32_t *samples,
				    size_t count, const bool *drop, uint32_t *copy_of)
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
		uint32_t index = sample_copier_add(&copier, sample, values);
		if (copy_of)
			copy_of[samples[i]] = index;
	}
	return copier.to;
}

struct profile *profile_copy_samples(const struct profile *from, const uint32_t *samples,
				     size_t count, const bool *drop)
{
	return copy_samples(from, samples, count, drop, NULL);
}

uint32_t *sample_map_create(size_t count)
{
	return memset(xcalloc(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

static void add_slices(struct profile *to, const struct timeline *from, const uint32_t *copy_of)
{
	to->timeline = to->timeline ?: timeline_create(from->whole, from->period_ns);
	timeline_take_facts(to->timeline, from);
	ARRAY_FOREACH(slice, from->slices)
		if (copy_of[slice->sample] != NO_SAMPLE)
			timeline_add_slice(to->timeline,
					   (struct slice){ slice->when, copy_of[slice->sample],
							   slice->flags, slice->waker });
}

static void add_extents(struct profile *to, const struct profile *from, const uint32_t *copy_of)
{
	for (size_t i = 0; i < from->samples.count; i++)
		if (copy_of[i] != NO_SAMPLE)
			timeline_extend(to->timeline, copy_of[i],
					timeline_extent(from->timeline, i));
}

void profile_add_timeline(struct profile *to, const struct profile *from, const uint32_t *copy_of)
{
	add_slices(to, from->timeline, copy_of);
	add_extents(to, from, copy_of);
	ARRAY_FOREACH(lifetime, from->timeline->lifetimes)
		profile_add_lifetime(to, *lifetime);
}

struct profile *profile_copy_timed_samples(const struct profile *from, const uint32_t *samples,
					   size_t count, const bool *drop)
{
	AUTO_FREE uint32_t *copy_of = sample_map_create(from->samples.count);
	struct profile *copy = copy_samples(from, samples, count, drop, copy_of);
	if (!from->timeline)
		return copy;
	add_slices(copy, from->timeline, copy_of);
	add_extents(copy, from, copy_of);
	profile_tidy_timeline(copy);

	AUTO(key_set_free) struct key_set pids = { 0 };
	ARRAY_FOREACH(sample, copy->samples)
		key_set_add(&pids, &(int64_t){ sample_process(sample).id }, sizeof(int64_t));
	uint32_t unused;
	ARRAY_FOREACH(lifetime, from->timeline->lifetimes)
		if (key_set_find(&pids, &lifetime->pid, sizeof lifetime->pid, &unused))
			profile_add_lifetime(copy, *lifetime);
	return copy;
}
