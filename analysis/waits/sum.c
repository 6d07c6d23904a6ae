#include "analysis/waits/sum.h"

#include "analysis/select/idle.h"
#include "common/cleanup.h"
#include "common/text.h"
#include "formats/profile/copy.h"
#include "formats/profile/labels.h"
#include "formats/profile/memory_chart.h"
#include "formats/profile/placement.h"
#include "formats/profile/tracks.h"
#include "formats/sum_name.h"

#include <string.h>

#define COMMENT_LACKS "lacks" /* A derived profile, which some window did not give. */

/* A derived profile's types, in their order. In a sum each has the metric's name before it. */
enum { PART_TYPES = 3, ALL_PARTS = (1 << DERIVATIONS) - 1 };
static const struct value_type part_types[PART_TYPES] = { { "samples", "count" },
							  { "cpu", "nanoseconds" },
							  { "", "nanoseconds" } };

static char *type_in_sum(enum derivation derivation, size_t type)
{
	const char *name = part_types[type].name;
	return xasprintf("%s%s%s", derivation_metric(derivation), *name ? "_" : "", name);
}

/* Copies samples with a run of their values. */
struct mover {
	const struct profile *from;
	struct profile *to;
	size_t from_type, to_type, type_count;
	const struct idle_threads *idle; /* NULL to leave the labels as they are. */

	/* Private. */
	struct key_set lists;
	ARRAY(struct sample) copies; /* Only their labels. */
};

static struct sample labels_of(struct mover *mover, const struct sample *sample)
{
	/* Its thread decides whether it is idle, so equal labels have equal copies. */
	struct key key = key_set_add(&mover->lists, &sample->labels, sizeof sample->labels);
	if (key.number < mover->copies.count)
		return mover->copies.items[key.number];
	ARRAY(struct label) list = { 0 };
	for (const struct label *label = sample->labels;
	     label < sample->labels + sample->label_count; label++)
		if (!mover->idle || !label_is_id(label->key))
			ARRAY_PUSH(list, *label);
	if (mover->idle && idle_threads_hold(mover->idle, sample))
		ARRAY_PUSH(list, (struct label){ .key = LABEL_IDLE, .text = "yes" });
	struct sample copy = { .labels = list.items, .label_count = list.count };
	copy.labels = profile_labels(mover->to, &copy);
	free(list.items);
	ARRAY_PUSH(mover->copies, copy);
	return copy;
}

static bool are_zero(const int64_t *values, size_t count)
{
	while (count && !values[count - 1])
		count--;
	return !count;
}

static void move_samples(struct mover mover)
{
	AUTO_FREE uint32_t *copied = xcalloc(mover.from->locations.count, sizeof *copied);
	AUTO_FREE int64_t *values = xcalloc(mover.to->types.count, sizeof *values);
	ARRAY(uint32_t) stack = { 0 };
	ARRAY_FOREACH(sample, mover.from->samples) {
		if (are_zero(sample->values + mover.from_type, mover.type_count))
			continue;
		stack.count = 0;
		for (const uint32_t *at = sample->stack; at < sample->stack + sample->depth; at++) {
			copied[*at] =
				copied[*at] ?: profile_copy_location(mover.to, mover.from, *at) + 1;
			ARRAY_PUSH(stack, copied[*at] - 1);
		}
		memcpy(values + mover.to_type, sample->values + mover.from_type,
		       mover.type_count * sizeof *values);
		struct sample copy = labels_of(&mover, sample);
		profile_add_sample(mover.to, &(struct sample){ stack.items, copy.labels, values,
							       stack.count, copy.label_count });
	}
	free(stack.items);
	free(mover.copies.items);
	key_set_free(&mover.lists);
}

static bool is_smaller(struct interval stretch, const struct profile *profile)
{
	const struct timeline *timeline = profile ? profile->timeline : NULL;
	return timeline && profile->start_unix_ns &&
	       (stretch.start_ns > timeline->whole.start_ns ||
		stretch.end_ns < timeline->whole.end_ns);
}

static struct profile *cut_copy(const struct profile *window, struct interval stretch)
{
	AUTO_FREE uint32_t *all = xcalloc(window->samples.count, sizeof *all);
	for (size_t i = 0; i < window->samples.count; i++)
		all[i] = i;
	struct profile *copy = profile_copy_timed_samples(window, all, window->samples.count, NULL);
	profile_cut(&copy, stretch);
	return copy;
}

/* Its comments start with the window's own. */
static void add_part(struct profile *sum, const struct profile *window, enum derivation derivation,
		     const struct profile *part)
{
	const char *metric = derivation_metric(derivation);
	if (!part || part->types.count != PART_TYPES) {
		profile_add_comment(sum, COMMENT_LACKS "=%s", metric);
		return;
	}
	for (size_t i = window->comments.count; i < part->comments.count; i++)
		profile_add_comment(sum, "%s=%s", metric, part->comments.items[i]);
	move_samples((struct mover){ part,
				     sum,
				     0,
				     window->types.count + derivation * PART_TYPES,
				     PART_TYPES,
				     &(struct idle_threads){ 0 },
				     { 0 },
				     { 0 } });
}

static struct idle_threads find_idle(const struct profile *profile)
{
	struct metric wall;
	struct error unused;
	return metric_select(profile, "wall", &wall, &unused) ? idle_threads_find(profile, &wall)
							      : (struct idle_threads){ 0 };
}

struct profile *sum_of_window(const struct profile *window, struct interval stretch)
{
	struct profile *derived[DERIVATIONS] = { 0 };
	derive_profiles(window, ALL_PARTS, derived);
	AUTO(profile_release)
	struct profile *cut = is_smaller(stretch, window) ? cut_copy(window, stretch) : NULL;
	const struct profile *recorded = cut ?: window;
	struct profile *sum = profile_copy_outline(recorded);
	profile_drop_comments(sum, COMMENT_MEMORY_CHART);
	for (size_t i = 0; i < (size_t)DERIVATIONS * PART_TYPES; i++) {
		AUTO_FREE char *name = type_in_sum(i / PART_TYPES, i % PART_TYPES);
		profile_add_type(sum, name, part_types[i % PART_TYPES].unit);
	}
	AUTO(idle_threads_free) struct idle_threads idle = find_idle(recorded);
	move_samples(
		(struct mover){ recorded, sum, 0, 0, recorded->types.count, &idle, { 0 }, { 0 } });
	for (enum derivation derivation = 0; derivation < DERIVATIONS; derivation++) {
		if (is_smaller(stretch, derived[derivation]))
			profile_cut(&derived[derivation], stretch);
		add_part(sum, window, derivation, derived[derivation]);
		profile_free(derived[derivation]);
	}
	size_t threads;
	free(profile_tracks(window, &threads));
	profile_add_comment(sum, COMMENT_IDS "=%s", threads > 1 ? IDS_OF_SEVERAL : "one");
	return sum;
}

/* Where its values start; or 0 if they are not all there. */
static size_t find_part(const struct profile *sum, enum derivation derivation)
{
	size_t first = 0;
	for (size_t type = 0; type < PART_TYPES; type++) {
		AUTO_FREE char *name = type_in_sum(derivation, type);
		size_t found;
		if (!profile_find_type(sum, name, &found) || (type && found != first + type))
			return 0;
		first = found - type;
	}
	return first;
}

static bool lacks(const struct profile *sum, enum derivation derivation)
{
	ARRAY_FOREACH(comment, sum->comments)
		if (strcmp(comment_value(*comment, COMMENT_LACKS) ?: "",
			   derivation_metric(derivation)) == 0)
			return true;
	return false;
}

static struct profile *outline_of_part(const struct profile *sum, size_t type_count)
{
	struct profile *part = profile_copy_outline(sum);
	part->types.count = type_count;
	profile_drop_comments(part, COMMENT_SUM);
	profile_drop_comments(part, COMMENT_UNTIMED);
	profile_drop_comments(part, COMMENT_LACKS);
	for (enum derivation derivation = 0; derivation < DERIVATIONS; derivation++)
		profile_drop_comments(part, derivation_metric(derivation));
	return part;
}

static struct profile *unpack_part(const struct profile *sum, enum derivation derivation)
{
	size_t first = find_part(sum, derivation);
	if (!first || lacks(sum, derivation))
		return NULL;
	const char *metric = derivation_metric(derivation);
	struct profile *part = outline_of_part(sum, 0);
	for (size_t type = 0; type < PART_TYPES; type++)
		profile_add_type(part, *part_types[type].name ? part_types[type].name : metric,
				 part_types[type].unit);
	part->default_type = PART_TYPES - 1;
	ARRAY_FOREACH(comment, sum->comments)
		if (comment_value(*comment, metric))
			profile_add_comment(part, "%s", comment_value(*comment, metric));
	move_samples((struct mover){ sum, part, first, 0, PART_TYPES, NULL, { 0 }, { 0 } });
	return part;
}

void sum_unpack(struct profile **sum, unsigned wanted, struct profile **derived)
{
	AUTO(profile_release) struct profile *packed = *sum;
	for (enum derivation derivation = 0; derivation < DERIVATIONS; derivation++)
		if (wanted & 1u << derivation)
			derived[derivation] = unpack_part(packed, derivation);
	size_t type_count = find_part(packed, 0) ?: packed->types.count;
	*sum = outline_of_part(packed, type_count);
	(*sum)->default_type = MIN(packed->default_type, type_count - 1);
	move_samples((struct mover){ packed, *sum, 0, 0, type_count, NULL, { 0 }, { 0 } });
}
