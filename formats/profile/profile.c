#include "formats/profile/profile.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/text.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Equal strings have equal pointers, so an entry's own bytes serve as its key. */
struct profile_index {
	struct key_set strings, string_addresses;
	struct key_set comments, mappings, functions, locations, label_lists, samples;
	/* Lists of labels in any order, all of whose strings are the profile's; and each one
	 * sorted. */
	struct key_set label_orders;
	ARRAY(const struct label *) sorted_labels;
	struct key_set processes;
	ARRAY(uint32_t) latest_lifetimes; /* For each of those. */
	void *scratch;			  /* Where a key is put together. */
	size_t scratch_size;
};

struct sample_key {
	const struct label *labels;
	uint32_t stack[];
};

struct profile *profile_create(void)
{
	struct profile *profile = xcalloc(1, sizeof *profile);
	profile->index = xcalloc(1, sizeof *profile->index);
	profile->period_type.name = profile->period_type.unit = profile_string(profile, "");
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	struct profile_index *index = profile->index;
	profile_drop_timeline(profile);
	free(index->latest_lifetimes.items);
	key_set_free(&index->strings);
	key_set_free(&index->string_addresses);
	key_set_free(&index->comments);
	key_set_free(&index->mappings);
	key_set_free(&index->functions);
	key_set_free(&index->locations);
	key_set_free(&index->label_lists);
	key_set_free(&index->samples);
	key_set_free(&index->label_orders);
	free(index->sorted_labels.items);
	free(index->scratch);
	free(index);

	ARRAY_FOREACH(sample, profile->samples)
		free(sample->values);
	free(profile->types.items);
	free(profile->comments.items);
	free(profile->mappings.items);
	free(profile->functions.items);
	free(profile->locations.items);
	free(profile->samples.items);
	free(profile);
}

const char *profile_string(struct profile *profile, const char *text)
{
	struct profile_index *index = profile->index;
	uint32_t number;
	/* Readers pass the profile's own strings millions of times; their text need not be read. */
	if (text && key_set_find(&index->string_addresses, &text, sizeof text, &number))
		return text;

	AUTO_FREE char *cleaned = NULL;
	if (!text)
		text = "";
	else if (!text_is_utf8(text))
		text = cleaned = text_as_utf8(text);
	struct key key = key_set_add(&index->strings, text, strlen(text) + 1);
	if (key.is_new)
		key_set_add(&index->string_addresses, &key.bytes, sizeof key.bytes);
	return key.bytes;
}

void profile_add_type(struct profile *profile, const char *name, const char *unit)
{
	assert(profile->samples.count == 0);
	ARRAY_PUSH(profile->types, (struct value_type){ profile_string(profile, name),
							profile_string(profile, unit) });
}

void profile_add_comment(struct profile *profile, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	const char *comment = profile_string(profile, text);
	if (key_set_add(&profile->index->comments, &comment, sizeof comment).is_new)
		ARRAY_PUSH(profile->comments, comment);
}

void profile_drop_comments(struct profile *profile, const char *key)
{
	struct key_set *known = &profile->index->comments;
	key_set_free(known);
	*known = (struct key_set){ 0 };
	size_t kept = 0;
	ARRAY_FOREACH(comment, profile->comments) {
		if (comment_value(*comment, key))
			continue;
		key_set_add(known, comment, sizeof *comment);
		profile->comments.items[kept++] = *comment;
	}
	profile->comments.count = kept;
}

uint32_t profile_add_mapping(struct profile *profile, const struct mapping *mapping)
{
	struct mapping own = *mapping;
	own.path = profile_string(profile, own.path);
	own.build_id = profile_string(profile, own.build_id);
	struct key key = key_set_add(&profile->index->mappings, &own, sizeof own);
	if (key.is_new)
		ARRAY_PUSH(profile->mappings, own);
	return key.number;
}

uint32_t profile_add_function(struct profile *profile, const struct function *function)
{
	struct function own = *function;
	own.name = profile_string(profile, own.name);
	own.linkage_name = profile_string(profile, own.linkage_name);
	own.file = profile_string(profile, own.file);
	struct key key = key_set_add(&profile->index->functions, &own, sizeof own);
	if (key.is_new)
		ARRAY_PUSH(profile->functions, own);
	return key.number;
}

uint32_t profile_add_location(struct profile *profile, const struct location *location)
{
	struct key key = key_set_add(&profile->index->locations, location, sizeof *location);
	if (key.is_new)
		ARRAY_PUSH(profile->locations, *location);
	return key.number;
}

static void *scratch(struct profile_index *index, size_t size)
{
	index->scratch = array_make_room(index->scratch, &index->scratch_size, size, 1);
	return index->scratch;
}

static int compare_labels(const void *left, const void *right)
{
	const struct label *a = left, *b = right;
	return a->key == b->key ? 0 : strcmp(a->key, b->key);
}

/* Samples share their lists of labels, of which there are few. */
const struct label *profile_labels(struct profile *profile, const struct sample *sample)
{
	size_t size = sample->label_count * sizeof(struct label);
	struct profile_index *index = profile->index;
	uint32_t number;
	if (key_set_find(&index->label_orders, sample->labels, size, &number))
		return index->sorted_labels.items[number];

	struct label *labels = scratch(index, size);
	for (uint32_t i = 0; i < sample->label_count; i++) {
		const struct label *label = &sample->labels[i];
		labels[i] = (struct label){
			.key = profile_string(profile, label->key),
			.text = label->text ? profile_string(profile, label->text) : NULL,
			.number = label->text ? 0 : label->number,
			.unit = profile_string(profile, label->unit),
		};
	}
	struct key order = key_set_add(&index->label_orders, labels, size);
	if (order.is_new) {
		qsort(labels, sample->label_count, sizeof *labels, compare_labels);
		ARRAY_PUSH(index->sorted_labels,
			   key_set_add(&index->label_lists, labels, size).bytes);
	}
	return index->sorted_labels.items[order.number];
}

uint32_t profile_add_sample(struct profile *profile, const struct sample *sample)
{
	const struct label *labels = profile_labels(profile, sample);
	size_t stack_size = sample->depth * sizeof *sample->stack;
	struct sample_key *wanted = scratch(profile->index, sizeof *wanted + stack_size);
	wanted->labels = labels;
	if (stack_size)
		memcpy(wanted->stack, sample->stack, stack_size);

	struct key key = key_set_add(&profile->index->samples, wanted, sizeof *wanted + stack_size);
	if (key.is_new) {
		struct sample added = {
			.stack = ((const struct sample_key *)key.bytes)->stack,
			.labels = labels,
			.values = xcalloc(profile->types.count, sizeof *sample->values),
			.depth = sample->depth,
			.label_count = sample->label_count,
		};
		ARRAY_PUSH(profile->samples, added);
	}
	/* Unsigned, so that absurd values wrap around instead of being undefined. */
	int64_t *values = profile->samples.items[key.number].values;
	for (size_t i = 0; i < profile->types.count; i++)
		values[i] = (int64_t)((uint64_t)values[i] + (uint64_t)sample->values[i]);
	return key.number;
}

void profile_add_lifetime(struct profile *profile, struct lifetime lifetime)
{
	enum { SEAM_NS = 100 * MILLISECOND_NS };
	struct timeline *timeline = profile->timeline;
	struct profile_index *index = profile->index;
	lifetime.when = interval_overlap(lifetime.when, timeline->whole);
	if (interval_length(lifetime.when) <= 0)
		return;
	lifetime.program = profile_string(profile, lifetime.program);
	lifetime.command = profile_string(profile, lifetime.command);
	struct key key = key_set_add(&index->processes, &lifetime, offsetof(struct lifetime, when));
	if (key.is_new)
		ARRAY_PUSH(index->latest_lifetimes, 0);
	uint32_t *latest = &index->latest_lifetimes.items[key.number];
	struct lifetime *known = key.is_new ? NULL : &timeline->lifetimes.items[*latest];
	if (known && interval_length(interval_overlap(known->when, lifetime.when)) > -SEAM_NS) {
		known->when = interval_hull(known->when, lifetime.when);
		known->parent = known->parent ?: lifetime.parent;
	} else {
		*latest = timeline->lifetimes.count;
		ARRAY_PUSH(timeline->lifetimes, lifetime);
	}
}

void profile_drop_timeline(struct profile *profile)
{
	struct profile_index *index = profile->index;
	timeline_free(TAKE(profile->timeline));
	key_set_free(&index->processes);
	index->processes = (struct key_set){ 0 };
	index->latest_lifetimes.count = 0;
}

const char *comment_value(const char *comment, const char *key)
{
	size_t length = strlen(key);
	return text_starts_with(comment, key) && comment[length] == '=' ? comment + length + 1
									: NULL;
}

const char *profile_comment(const struct profile *profile, const char *key)
{
	for (size_t i = 0; i < profile->comments.count; i++) {
		const char *value = comment_value(profile->comments.items[i], key);
		if (value)
			return value;
	}
	return NULL;
}

bool profile_find_type(const struct profile *profile, const char *name, size_t *type)
{
	for (size_t i = 0; i < profile->types.count; i++) {
		if (strcmp(profile->types.items[i].name, name) == 0) {
			*type = i;
			return true;
		}
	}
	return false;
}

bool profile_find_calls(const struct profile *profile, size_t *type)
{
	/* Another profiler may have sampled what it calls so. */
	return !profile->period && !profile_find_type(profile, "samples", type) &&
	       profile_find_type(profile, "calls", type) &&
	       strcmp(profile->types.items[*type].unit, "count") == 0;
}

int64_t unit_nanoseconds(const char *unit)
{
	static const struct {
		const char *name, *symbol;
		int64_t ns;
	} units[] = {
		{ "nanoseconds", "ns", 1 },
		{ "microseconds", "us", MICROSECOND_NS },
		{ "milliseconds", "ms", MILLISECOND_NS },
		{ "seconds", "s", SECOND_NS },
	};
	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (strcmp(unit, units[i].name) == 0 || strcmp(unit, units[i].symbol) == 0)
			return units[i].ns;
	return 0;
}
