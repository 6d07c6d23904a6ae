#include "formats/merge.h"

#include "common/cleanup.h"
#include "formats/key_set.h"
#include "formats/limits.h"

#include <string.h>

/* A type that both profiles have: where each keeps it, and what brings it to the common unit. */
struct shared_type {
	struct side {
		size_t type;
		int64_t scale;
	} into, from;
	const char *unit;
};

struct merger {
	struct profile *into;
	const struct profile *from;
	ARRAY(struct shared_type) types;
	uint32_t *mappings, *functions, *locations; /* into's index for each of from's. */
};

static void merger_free(struct merger *merger)
{
	free(merger->types.items);
	free(merger->mappings);
	free(merger->functions);
	free(merger->locations);
}

static bool share_type(const struct merger *merger, size_t type, struct shared_type *shared)
{
	const struct value_type *ours = &merger->into->types.items[type];
	*shared = (struct shared_type){ .into = { type, 1 }, .from.scale = 1, .unit = ours->unit };
	if (!profile_find_type(merger->from, ours->name, &shared->from.type))
		return false;
	const char *their_unit = merger->from->types.items[shared->from.type].unit;
	int64_t our_ns = unit_nanoseconds(ours->unit), their_ns = unit_nanoseconds(their_unit);
	if (!our_ns || !their_ns)
		return strcmp(ours->unit, their_unit) == 0;
	if (our_ns <= their_ns) {
		shared->from.scale = their_ns / our_ns;
	} else {
		shared->into.scale = our_ns / their_ns;
		shared->unit = their_unit;
	}
	return true;
}

static bool add_magnitudes(int64_t *sum, const struct profile *profile, struct side side)
{
	for (size_t i = 0; i < profile->samples.count; i++) {
		int64_t value;
		if (__builtin_mul_overflow(profile->samples.items[i].values[side.type], side.scale,
					   &value) ||
		    !add_magnitude(sum, value))
			return false;
	}
	return true;
}

static bool find_shared_types(struct merger *merger, struct error *err)
{
	for (size_t i = 0; i < merger->into->types.count; i++) {
		struct shared_type shared;
		if (!share_type(merger, i, &shared))
			continue;
		int64_t sum = 0;
		if (!add_magnitudes(&sum, merger->into, shared.into) ||
		    !add_magnitudes(&sum, merger->from, shared.from))
			return error_set(err, "the merged values add up to more than 64 bits hold");
		ARRAY_PUSH(merger->types, shared);
	}
	return merger->types.count > 0 ||
	       error_set(err, "no sample type in common with the files before it");
}

static void keep_shared_types(const struct merger *merger)
{
	struct profile *into = merger->into;
	size_t count = merger->types.count, default_type = count - 1;
	if (count < MAX(into->types.count, merger->from->types.count))
		profile_add_comment(into,
				    "warning=metrics that some of the files lack are left out");
	for (size_t i = 0; i < count; i++) {
		const struct shared_type *shared = &merger->types.items[i];
		if (shared->into.type == into->default_type)
			default_type = i;
		into->types.items[i].name = into->types.items[shared->into.type].name;
		into->types.items[i].unit = profile_string(into, shared->unit);
		if (shared->into.type == i && shared->into.scale == 1)
			continue;
		ARRAY_FOREACH(sample, into->samples)
			sample->values[i] = sample->values[shared->into.type] * shared->into.scale;
	}
	into->types.count = count;
	into->default_type = default_type;
}

static void merge_facts(struct profile *into, const struct profile *from)
{
	bool same_period_type = strcmp(into->period_type.name, from->period_type.name) == 0 &&
				strcmp(into->period_type.unit, from->period_type.unit) == 0;
	into->period = same_period_type ? MAX(into->period, from->period) : 0;
	if (from->start_unix_ns &&
	    (!into->start_unix_ns || from->start_unix_ns < into->start_unix_ns))
		into->start_unix_ns = from->start_unix_ns;
	if (__builtin_add_overflow(into->duration_ns, from->duration_ns, &into->duration_ns))
		into->duration_ns = INT64_MAX;
	for (size_t i = 0; i < from->comments.count; i++)
		profile_add_comment(into, "%s", from->comments.items[i]);
}

static struct key add_unplaced(struct key_set *set, struct profile *owner,
			       const struct mapping *mapping)
{
	struct mapping unplaced = {
		.limit = mapping->limit - mapping->start,
		.file_offset = mapping->file_offset,
		.path = profile_string(owner, mapping->path),
		.build_id = profile_string(owner, mapping->build_id),
	};
	return key_set_add(set, &unplaced, sizeof unplaced);
}

/* A module that each run loaded at another address is one mapping, so equal stacks still merge. */
static void merge_mappings(struct merger *merger)
{
	struct profile *into = merger->into;
	const struct profile *from = merger->from;
	struct key_set modules = { 0 };
	AUTO_FREE uint32_t *mapping_of =
		xcalloc(into->mappings.count + from->mappings.count, sizeof *mapping_of);
	for (size_t i = 0; i < into->mappings.count; i++) {
		struct key module = add_unplaced(&modules, into, &into->mappings.items[i]);
		if (module.is_new)
			mapping_of[module.number] = i;
	}
	for (size_t i = 0; i < from->mappings.count; i++) {
		struct key module = add_unplaced(&modules, into, &from->mappings.items[i]);
		if (module.is_new)
			mapping_of[module.number] =
				profile_add_mapping(into, &from->mappings.items[i]);
		merger->mappings[i] = mapping_of[module.number];
	}
	key_set_free(&modules);
}

static void merge_locations(struct merger *merger)
{
	struct profile *into = merger->into;
	const struct profile *from = merger->from;
	for (size_t i = 0; i < from->functions.count; i++)
		merger->functions[i] = profile_add_function(into, &from->functions.items[i]);
	for (size_t i = 0; i < from->locations.count; i++) {
		struct location location = from->locations.items[i];
		location.function = merger->functions[location.function];
		if (location.mapping != PROFILE_NO_MAPPING) {
			location.address -= from->mappings.items[location.mapping].start;
			location.mapping = merger->mappings[location.mapping];
			location.address += into->mappings.items[location.mapping].start;
		}
		merger->locations[i] = profile_add_location(into, &location);
	}
}

static void merge_sample(const struct merger *merger, const struct sample *theirs)
{
	AUTO_FREE uint32_t *stack = xcalloc(theirs->depth, sizeof *stack);
	AUTO_FREE int64_t *values = xcalloc(merger->types.count, sizeof *values);
	for (uint32_t i = 0; i < theirs->depth; i++)
		stack[i] = merger->locations[theirs->stack[i]];
	for (size_t i = 0; i < merger->types.count; i++) {
		struct side side = merger->types.items[i].from;
		values[i] = theirs->values[side.type] * side.scale;
	}
	struct sample sample = *theirs;
	sample.stack = stack;
	sample.values = values;
	profile_add_sample(merger->into, &sample);
}

bool profile_merge(struct profile *into, const struct profile *from, struct error *err)
{
	AUTO(merger_free)
	struct merger merger = {
		.into = into,
		.from = from,
		.mappings = xcalloc(from->mappings.count, sizeof(uint32_t)),
		.functions = xcalloc(from->functions.count, sizeof(uint32_t)),
		.locations = xcalloc(from->locations.count, sizeof(uint32_t)),
	};
	if (!find_shared_types(&merger, err))
		return false;
	keep_shared_types(&merger);
	merge_facts(into, from);
	merge_mappings(&merger);
	merge_locations(&merger);
	for (size_t i = 0; i < from->samples.count; i++)
		merge_sample(&merger, &from->samples.items[i]);
	return true;
}
