#include "daemon/service/push/parts.h"

#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "daemon/service/push/labels.h"
#include "formats/pprof/pprof.h"
#include "formats/profile/heap.h"

#include <endian.h>
#include <string.h>

enum { OUTER_FRAMES = 250 }; /* Of a stack that is too deep. */

struct splitter {
	struct profile *whole; /* Of one kind of time, or of memory. */
	int64_t next_start_unix_ns;
	push_parts *parts;
};

/* It has no comments, which Pyroscope would not show. */
static struct profile *start_profile(const struct profile *from, const char *type)
{
	struct profile *profile = profile_create();
	profile_add_type(profile, "samples", "count");
	profile_add_type(profile, type, "nanoseconds");
	profile->default_type = 1;
	profile->period_type = profile->types.items[1];
	profile->period = from->period;
	profile->duration_ns = from->duration_ns;
	return profile;
}

/* Pyroscope would file a profile that has `wall` under that, whatever else it has. */
static struct profile *start_heap_profile(const struct profile *from)
{
	struct profile *profile = heap_profile_create(HEAP_INUSE_SPACE);
	profile->duration_ns = from->duration_ns;
	return profile;
}

static struct profile *start_like(const struct profile *whole)
{
	return heap_type_named(whole->types.items[0].name) == HEAP_TYPES
		       ? start_profile(whole, whole->period_type.name)
		       : start_heap_profile(whole);
}

static uint32_t add_gap(struct profile *profile)
{
	uint32_t function =
		profile_add_function(profile, &(struct function){ .name = MARKER_OMITTED });
	return profile_add_location(
		profile, &(struct location){ .mapping = PROFILE_NO_MAPPING, .function = function });
}

/* Brings along only the mapping and the function that it needs. `copied` holds each location's
 * index in `into`, plus 1. */
static uint32_t copy_location(struct profile *into, const struct profile *from, uint32_t index,
			      uint32_t *copied)
{
	if (!copied[index]) {
		struct location location = from->locations.items[index];
		struct function function = from->functions.items[location.function];
		if (*function.name)
			function.linkage_name = NULL;
		location.function = profile_add_function(into, &function);
		if (location.mapping != PROFILE_NO_MAPPING)
			location.mapping =
				profile_add_mapping(into, &from->mappings.items[location.mapping]);
		copied[index] = profile_add_location(into, &location) + 1;
	}
	return copied[index] - 1;
}

/* Pyroscope would cut a deep stack's leaf end, which is where the time goes. */
static void copy_sample(struct profile *into, const struct profile *from, struct sample sample,
			uint32_t *copied)
{
	uint32_t stack[PUSH_MAX_DEPTH], depth = MIN(sample.depth, PUSH_MAX_DEPTH);
	uint32_t gap = sample.depth > depth ? depth - OUTER_FRAMES - 1 : depth;
	for (uint32_t level = 0; level < depth; level++) {
		uint32_t source = level > gap ? level + sample.depth - depth : level;
		stack[level] = level == gap
				       ? add_gap(into)
				       : copy_location(into, from, sample.stack[source], copied);
	}
	sample.stack = stack;
	sample.depth = depth;
	profile_add_sample(into, &sample);
}

/* Samples that differed only in labels that Pyroscope drops, such as `tid`, become one. */
static void copy_relabelled(struct profile *into, const struct profile *from,
			    const struct sample *sample, int64_t *values,
			    const struct push_labels *labels, uint32_t *copied)
{
	struct label kept[PUSH_MAX_LABELS];
	uint32_t label_count = push_labels_of(labels, sample, into, kept);
	copy_sample(into, from,
		    (struct sample){ sample->stack, kept, values, sample->depth, label_count },
		    copied);
}

static struct profile *select_kind(const struct profile *window, size_t type,
				   const struct push_labels *labels)
{
	struct profile *profile = start_profile(window, window->types.items[type].name);
	AUTO_FREE uint32_t *copied = xcalloc(window->locations.count, sizeof *copied);
	size_t count_type;
	bool has_counts = profile_find_type(window, "samples", &count_type);
	ARRAY_FOREACH(sample, window->samples) {
		if (sample->values[type] <= 0)
			continue;
		int64_t values[] = { has_counts ? MAX(sample->values[count_type], 0) : 0,
				     sample->values[type] };
		copy_relabelled(profile, window, sample, values, labels, copied);
	}
	return profile;
}

static struct profile *select_heap(const struct profile *window, size_t first,
				   const struct push_labels *labels)
{
	struct profile *profile = start_heap_profile(window);
	AUTO_FREE uint32_t *copied = xcalloc(window->locations.count, sizeof *copied);
	ARRAY_FOREACH(sample, window->samples) {
		int64_t *values = sample->values + first;
		if (values[HEAP_ALLOC_SPACE] <= 0 && values[HEAP_INUSE_SPACE] <= 0)
			continue;
		copy_relabelled(profile, window, sample, values, labels, copied);
	}
	return profile;
}

static struct push_part encode_range(const struct splitter *splitter, size_t first, size_t count,
				     bool has_stacks)
{
	const struct profile *whole = splitter->whole;
	AUTO(profile_release) struct profile *part = start_like(whole);
	part->start_unix_ns = splitter->next_start_unix_ns;
	AUTO_FREE uint32_t *copied = xcalloc(whole->locations.count, sizeof *copied);
	for (size_t i = first; i < first + count; i++) {
		struct sample sample = whole->samples.items[i];
		if (has_stacks)
			copy_sample(part, whole, sample, copied);
		else
			profile_add_sample(part, &(struct sample){ (uint32_t[]){ add_gap(part) },
								   sample.labels, sample.values, 1,
								   sample.label_count });
	}
	struct bytes body = pprof_encode(part);
	uint32_t size; /* The last field of a gzip member. */
	memcpy(&size, body.data + body.size - sizeof size, sizeof size);
	return (struct push_part){ body, le32toh(size), part->start_unix_ns,
				   part->start_unix_ns +
					   MIN(MAX(part->duration_ns, 0), INT64_MAX / 2) };
}

static void add_range(struct splitter *splitter, size_t first, size_t count)
{
	if (count <= PUSH_MAX_SAMPLES) {
		struct push_part part = encode_range(splitter, first, count, true);
		if (part.unpacked_size > PUSH_MAX_BYTES && count == 1) {
			free(part.body.data);
			part = encode_range(splitter, first, count, false);
		}
		if (part.unpacked_size <= PUSH_MAX_BYTES || count == 1) {
			ARRAY_PUSH(*splitter->parts, part);
			/* Profiles of one series at one time could pass for replicas. */
			splitter->next_start_unix_ns += MILLISECOND_NS;
			return;
		}
		free(part.body.data);
	}
	add_range(splitter, first, count / 2);
	add_range(splitter, first + count / 2, count - count / 2);
}

/* Frees `whole`. */
static void add_whole(push_parts *parts, struct profile *whole, int64_t start_unix_ns)
{
	if (whole->samples.count)
		add_range(&(struct splitter){ whole, start_unix_ns, parts }, 0,
			  whole->samples.count);
	profile_free(whole);
}

push_parts push_parts_make(const struct profile *window, int64_t start_unix_ns)
{
	static const char *const kinds[] = { "cpu", "wall" };
	push_parts parts = { 0 };
	struct push_labels labels = push_labels_choose(window);
	for (size_t i = 0, type; i < COUNT_OF(kinds); i++) {
		if (!profile_find_type(window, kinds[i], &type))
			continue;
		add_whole(&parts, select_kind(window, type, &labels), start_unix_ns);
		/* CPU time is the default only where blocked time was left out. */
		if (type == window->default_type)
			break;
	}
	size_t first;
	if (profile_find_heap(window, &first))
		add_whole(&parts, select_heap(window, first, &labels), start_unix_ns);
	push_labels_free(&labels);
	return parts;
}

void push_parts_free(push_parts *parts)
{
	ARRAY_FOREACH(part, *parts)
		free(part->body.data);
	free(parts->items);
}
