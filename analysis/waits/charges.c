#include "analysis/waits/charges.h"

#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "formats/profile/labels.h"
#include "formats/profile/tracks.h"
#include "formats/profile/wait_labels.h"

#include <math.h>
#include <string.h>

enum { COUNTS, CPU, TIME, TYPES };

bool charges_open(const struct profile *from, struct charges *out)
{
	*out = (struct charges){ .from = from };
	if (!profile_find_type(from, "wall", &out->wall_type) ||
	    !profile_find_type(from, "cpu", &out->cpu_type) ||
	    !profile_find_type(from, "samples", &out->counts_type) ||
	    unit_nanoseconds(from->types.items[out->wall_type].unit) != 1)
		return false;
	bool has_blocked_time = from->default_type == out->wall_type;
	double total = 0;
	ARRAY_FOREACH(sample, from->samples) {
		int64_t wall = sample->values[out->wall_type],
			count = sample->values[out->counts_type];
		if (wall < 0 || count < 0)
			return false;
		total += (double)wall + (double)count;
		has_blocked_time |= wall != sample->values[out->cpu_type];
	}
	return has_blocked_time && total < (double)(INT64_MAX / 2); /* Sums are rounded. */
}

void charges_add(struct charges *charges, struct charge charge, double time_ns,
		 struct interval when)
{
	struct key key = key_set_add(&charges->keys, &charge, sizeof charge);
	if (key.number >= charges->sums.count)
		ARRAY_PUSH(charges->sums, (struct charge_sum){ .charge = key.bytes });
	charges->sums.items[key.number].time_ns += time_ns;
	if (interval_length(when) > 0)
		ARRAY_PUSH(charges->slices, (struct slice){ when, key.number, 0, 0 });
}

struct finisher {
	const struct charges *charges;
	struct profile *to;
	uint32_t *copied;   /* By location: its index in `to`, plus 1. */
	double *charged_ns; /* By the sample that is the cause. */
	double owed_count;  /* What rounding has left over. */
	ARRAY(uint32_t) stack;
	struct key_set label_keys;
	ARRAY(struct sample) label_lists; /* Only their labels. */
};

static struct profile *start_profile(const struct profile *from, const char *metric)
{
	struct profile *to = profile_copy_outline(from);
	to->types.count = 0;
	profile_add_type(to, "samples", "count");
	profile_add_type(to, "cpu", "nanoseconds");
	profile_add_type(to, metric, "nanoseconds");
	to->default_type = TIME;
	return to;
}

static void push_frames(struct finisher *finisher, uint32_t index)
{
	const struct profile *from = finisher->charges->from;
	const struct sample *sample = &from->samples.items[index];
	for (uint32_t level = 0; level < sample->depth; level++) {
		uint32_t *copied = &finisher->copied[sample->stack[level]];
		*copied =
			*copied
				?: profile_copy_location(finisher->to, from, sample->stack[level]) +
					   1;
		ARRAY_PUSH(finisher->stack, *copied - 1);
	}
}

static void push_marker(struct finisher *finisher, const char *name)
{
	struct location location = { .mapping = PROFILE_NO_MAPPING,
				     .function = profile_add_function(
					     finisher->to, &(struct function){ .name = name }) };
	ARRAY_PUSH(finisher->stack, profile_add_location(finisher->to, &location));
}

static bool tells_of_moment(const char *key)
{
	return strcmp(key, "state") == 0 || strcmp(key, "kernel") == 0 ||
	       strcmp(key, LABEL_WAIT_KIND) == 0 || strcmp(key, LABEL_WAIT_OBJECT) == 0 ||
	       strcmp(key, LABEL_WAIT_FOR) == 0 || strcmp(key, LABEL_HOLDING) == 0;
}

/* Whose it is comes from the owner, and what it did from `doer`, which may be NULL. */
static struct sample labels_of(struct finisher *finisher, const struct charge *charge,
			       const struct sample *doer)
{
	const struct sample *owner = &finisher->charges->from->samples.items[charge->owner];
	const void *identity[] = { owner->labels, doer ? doer->labels : NULL, charge->kind,
				   charge->is_idle ? "" : NULL };
	uint32_t number = key_set_add(&finisher->label_keys, identity, sizeof identity).number;
	if (number < finisher->label_lists.count)
		return finisher->label_lists.items[number];
	ARRAY(struct label) list = { 0 };
	for (uint32_t i = 0; i < owner->label_count; i++)
		if (!tells_of_moment(owner->labels[i].key))
			ARRAY_PUSH(list, owner->labels[i]);
	for (uint32_t i = 0; doer && i < doer->label_count; i++) {
		const char *key = doer->labels[i].key;
		if (tells_of_moment(key) && !(charge->kind && (strcmp(key, LABEL_WAIT_KIND) == 0 ||
							       strcmp(key, LABEL_WAIT_FOR) == 0)))
			ARRAY_PUSH(list, doer->labels[i]);
	}
	if (charge->kind)
		ARRAY_PUSH(list, (struct label){ .key = LABEL_WAIT_KIND, .text = charge->kind });
	if (charge->is_idle)
		ARRAY_PUSH(list, (struct label){ .key = LABEL_WAIT_FOR, .text = "work" });
	struct sample sample = { .labels = list.items, .label_count = list.count };
	sample.labels = profile_labels(finisher->to, &sample);
	free(list.items);
	ARRAY_PUSH(finisher->label_lists, sample);
	return sample;
}

/* The sample whose observations a charge rests on. */
static uint32_t doer_of(const struct charge *charge)
{
	return charge->kind ? charge->owner : charge->cause;
}

/* An observation that is charged for many waiters is still one. */
static void fill_values(struct finisher *finisher, uint32_t index, double time_ns, int64_t *values)
{
	const struct charges *charges = finisher->charges;
	const int64_t *own = charges->from->samples.items[index].values;
	double wall = fmax((double)own[charges->wall_type], 1);
	values[CPU] = llround(time_ns * fmin(fmax((double)own[charges->cpu_type] / wall, 0), 1));
	if (!own[charges->counts_type])
		return;
	finisher->owed_count += (double)own[charges->counts_type] * time_ns /
				fmax(wall, finisher->charged_ns[index]);
	values[COUNTS] = llround(finisher->owed_count);
	finisher->owed_count -= (double)values[COUNTS];
}

static uint32_t add_sample(struct finisher *finisher, const struct charge_sum *sum)
{
	const struct charge *charge = sum->charge;
	uint32_t doer = doer_of(charge);
	int64_t values[TYPES] = { [TIME] = llround(sum->time_ns) };
	finisher->stack.count = 0;
	if (charge->cause == NO_SAMPLE)
		push_marker(finisher, MARKER_NOT_SAMPLED);
	else
		push_frames(finisher, charge->cause);
	if (charge->joint) {
		push_marker(finisher, charge->joint);
		push_frames(finisher, charge->owner);
	}
	if (doer != NO_SAMPLE)
		fill_values(finisher, doer, sum->time_ns, values);
	struct sample sample =
		labels_of(finisher, charge,
			  doer == NO_SAMPLE ? NULL : &finisher->charges->from->samples.items[doer]);
	sample.stack = finisher->stack.items;
	sample.depth = finisher->stack.count;
	sample.values = values;
	return profile_add_sample(finisher->to, &sample);
}

static void add_timeline(const struct charges *charges, struct profile *to,
			 const uint32_t *sample_of)
{
	const struct timeline *from = charges->from->timeline;
	to->timeline = timeline_create(from->whole, from->period_ns);
	timeline_take_facts(to->timeline, from);
	AUTO_FREE bool *has_slices = xcalloc(charges->sums.count, sizeof *has_slices);
	ARRAY_FOREACH(slice, charges->slices) {
		has_slices[slice->sample] = true;
		timeline_add_slice(to->timeline,
				   (struct slice){ slice->when, sample_of[slice->sample],
						   from->step_ns ? SLICE_COARSE : 0, 0 });
	}
	for (size_t i = 0; i < charges->sums.count; i++)
		if (!has_slices[i])
			timeline_extend(
				to->timeline, sample_of[i],
				timeline_extent(from, charges->sums.items[i].charge->owner));
	ARRAY_FOREACH(lifetime, from->lifetimes)
		profile_add_lifetime(to, *lifetime);
	profile_tidy_timeline(to);
}

struct profile *charges_close(struct charges *charges, const char *metric)
{
	const struct profile *from = charges->from;
	AUTO_FREE uint32_t *copied = xcalloc(from->locations.count, sizeof *copied);
	AUTO_FREE double *charged_ns = xcalloc(from->samples.count, sizeof *charged_ns);
	AUTO_FREE uint32_t *sample_of = xcalloc(charges->sums.count, sizeof *sample_of);
	struct finisher finisher = { charges, start_profile(from, metric), copied, charged_ns,
				     .owed_count = 0 };
	ARRAY_FOREACH(sum, charges->sums)
		if (doer_of(sum->charge) != NO_SAMPLE)
			charged_ns[doer_of(sum->charge)] += sum->time_ns;
	for (size_t i = 0; i < charges->sums.count; i++)
		sample_of[i] = add_sample(&finisher, &charges->sums.items[i]);
	if (from->timeline)
		add_timeline(charges, finisher.to, sample_of);
	free(finisher.stack.items);
	free(finisher.label_lists.items);
	key_set_free(&finisher.label_keys);
	key_set_free(&charges->keys);
	free(charges->sums.items);
	free(charges->slices.items);
	return finisher.to;
}
