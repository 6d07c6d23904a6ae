#include "formats/profile/merge.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "formats/profile/copy.h"
#include "formats/profile/heap.h"
#include "formats/profile/levels.h"
#include "formats/profile/limits.h"
#include "formats/profile/tracks.h"

#include <string.h>

/* A type that both profiles have: where each keeps it, and what brings it to the common unit. */
struct shared_type {
	struct side {
		size_t type;
		int64_t scale;
	} into, from;
	const char *unit;
	int64_t magnitude; /* Of both together. */
};

struct profile_merger {
	struct profile *into;
	/* For each type, the sum of those of the values; or -1 if too large. */
	int64_t *magnitudes;
	struct key_set modules;		   /* The mappings, wherever they were loaded... */
	ARRAY(uint32_t) mapping_of_module; /* ...and the first of each. */
	struct level_ledger levels;
};

/* One profile on its way in. */
struct addition {
	struct profile_merger *merger;
	struct profile *into;
	const struct profile *from;
	ARRAY(struct shared_type) types;
	uint32_t *mappings, *functions, *locations, *samples; /* into's index for each of from's. */
};

static void addition_free(struct addition *addition)
{
	free(addition->types.items);
	free(addition->mappings);
	free(addition->functions);
	free(addition->locations);
	free(addition->samples);
}

bool profile_lacks_heap_of(const struct profile *window, const struct profile *other)
{
	size_t first;
	return profile_find_heap(other, &first) && !profile_find_heap(window, &first) &&
	       profile_comment(window, "service");
}

static bool share_type(const struct addition *addition, size_t type, struct shared_type *shared)
{
	const struct value_type *ours = &addition->into->types.items[type];
	*shared = (struct shared_type){ .into = { type, 1 }, .from.scale = 1, .unit = ours->unit };
	if (!profile_find_type(addition->from, ours->name, &shared->from.type)) {
		shared->from = (struct side){ 0, 0 };
		return heap_type_named(ours->name) != HEAP_TYPES &&
		       profile_lacks_heap_of(addition->from, addition->into);
	}
	const char *their_unit = addition->from->types.items[shared->from.type].unit;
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

static bool find_shared_types(struct addition *addition, struct error *err)
{
	for (size_t i = 0; i < addition->into->types.count; i++) {
		struct shared_type shared;
		if (!share_type(addition, i, &shared))
			continue;
		int64_t so_far = addition->merger->magnitudes[i];
		if (so_far < 0 ||
		    __builtin_mul_overflow(so_far, shared.into.scale, &shared.magnitude) ||
		    !add_magnitudes(&shared.magnitude, addition->from, shared.from))
			return error_set(err, "the merged values add up to more than 64 bits hold");
		ARRAY_PUSH(addition->types, shared);
	}
	return addition->types.count > 0 ||
	       error_set(err, "no sample type in common with the files before it");
}

static void keep_shared_types(const struct addition *addition)
{
	struct profile *into = addition->into;
	size_t count = addition->types.count, default_type = count - 1;
	if (count < MAX(into->types.count, addition->from->types.count))
		profile_add_comment(into,
				    "warning=metrics that some of the files lack are left out");
	for (size_t i = 0; i < count; i++) {
		const struct shared_type *shared = &addition->types.items[i];
		if (shared->into.type == into->default_type)
			default_type = i;
		into->types.items[i].name = into->types.items[shared->into.type].name;
		into->types.items[i].unit = profile_string(into, shared->unit);
		addition->merger->magnitudes[i] = shared->magnitude;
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
	if (!same_period_type) /* So that no later profile brings it back. */
		into->period_type.name = into->period_type.unit = profile_string(into, "");
	into->thinning = MAX(into->thinning, from->thinning);
	if (from->start_unix_ns &&
	    (!into->start_unix_ns || from->start_unix_ns < into->start_unix_ns))
		into->start_unix_ns = from->start_unix_ns;
	if (__builtin_add_overflow(into->duration_ns, from->duration_ns, &into->duration_ns))
		into->duration_ns = INT64_MAX;
	for (size_t i = 0; i < from->comments.count; i++)
		profile_add_comment(into, "%s", from->comments.items[i]);
}

/* A module that each run loaded at another address is one mapping, so equal stacks still merge. */
static uint32_t add_module(struct profile_merger *merger, const struct mapping *mapping)
{
	struct mapping unplaced = {
		.limit = mapping->limit - mapping->start,
		.file_offset = mapping->file_offset,
		.path = profile_string(merger->into, mapping->path),
		.build_id = profile_string(merger->into, mapping->build_id),
	};
	struct key module = key_set_add(&merger->modules, &unplaced, sizeof unplaced);
	if (module.number >= merger->mapping_of_module.count)
		ARRAY_PUSH(merger->mapping_of_module, profile_add_mapping(merger->into, mapping));
	return merger->mapping_of_module.items[module.number];
}

static void merge_locations(struct addition *addition)
{
	struct profile *into = addition->into;
	const struct profile *from = addition->from;
	for (size_t i = 0; i < from->functions.count; i++)
		addition->functions[i] = profile_add_function(into, &from->functions.items[i]);
	for (size_t i = 0; i < from->locations.count; i++) {
		struct location location = from->locations.items[i];
		location.function = addition->functions[location.function];
		if (location.mapping != PROFILE_NO_MAPPING) {
			location.address -= from->mappings.items[location.mapping].start;
			location.mapping = addition->mappings[location.mapping];
			location.address += into->mappings.items[location.mapping].start;
		}
		addition->locations[i] = profile_add_location(into, &location);
	}
}

static void merge_samples(const struct addition *addition)
{
	AUTO_FREE int64_t *values = xcalloc(addition->types.count, sizeof *values);
	AUTO(sample_copier_free) struct sample_copier copier = { .to = addition->into };
	uint32_t *copy = addition->samples;
	ARRAY_FOREACH(theirs, addition->from->samples) {
		for (uint32_t i = 0; i < theirs->depth; i++)
			ARRAY_PUSH(copier.stack, addition->locations[theirs->stack[i]]);
		for (size_t i = 0; i < addition->types.count; i++) {
			struct side side = addition->types.items[i].from;
			values[i] = theirs->values[side.type] * side.scale;
		}
		*copy++ = sample_copier_add(&copier, theirs, values);
	}
}

/* Before the other facts. Half a timeline would put the rest at no time, so it takes both. */
static void widen_timeline(struct profile *into, const struct profile *from)
{
	if (into->timeline && from->timeline && !into->start_unix_ns == !from->start_unix_ns)
		into->timeline->whole = interval_hull(into->timeline->whole, from->timeline->whole);
	else
		profile_drop_timeline(into);
}

struct profile_merger *profile_merger_create(struct profile *into)
{
	struct profile_merger *merger = xcalloc(1, sizeof *merger);
	merger->into = into;
	merger->magnitudes = xcalloc(into->types.count, sizeof *merger->magnitudes);
	for (size_t type = 0; type < into->types.count; type++)
		if (!add_magnitudes(&merger->magnitudes[type], into, (struct side){ type, 1 }))
			merger->magnitudes[type] = -1;
	for (size_t i = 0; i < into->mappings.count; i++)
		add_module(merger, &into->mappings.items[i]);
	level_ledger_settle(&merger->levels, into, into, NULL);
	return merger;
}

bool profile_merger_add(struct profile_merger *merger, const struct profile *from,
			struct error *err)
{
	AUTO(addition_free)
	struct addition addition = {
		.merger = merger,
		.into = merger->into,
		.from = from,
		.mappings = xcalloc(from->mappings.count, sizeof(uint32_t)),
		.functions = xcalloc(from->functions.count, sizeof(uint32_t)),
		.locations = xcalloc(from->locations.count, sizeof(uint32_t)),
		.samples = xcalloc(from->samples.count, sizeof(uint32_t)),
	};
	if (!find_shared_types(&addition, err))
		return false;
	keep_shared_types(&addition);
	widen_timeline(merger->into, from);
	merge_facts(merger->into, from);
	for (size_t i = 0; i < from->mappings.count; i++)
		addition.mappings[i] = add_module(merger, &from->mappings.items[i]);
	merge_locations(&addition);
	merge_samples(&addition);
	level_ledger_settle(&merger->levels, merger->into, from, addition.samples);
	if (merger->into->timeline)
		profile_add_timeline(merger->into, from, addition.samples);
	profile_bound_timeline(merger->into);
	return true;
}

void profile_merger_free(struct profile_merger *merger)
{
	if (!merger)
		return;
	profile_tidy_timeline(merger->into);
	free(merger->magnitudes);
	level_ledger_free(&merger->levels);
	key_set_free(&merger->modules);
	free(merger->mapping_of_module.items);
	free(merger);
}

bool profile_merge(struct profile *into, const struct profile *from, struct error *err)
{
	struct profile_merger *merger = profile_merger_create(into);
	bool is_merged = profile_merger_add(merger, from, err);
	profile_merger_free(merger);
	return is_merged;
}
