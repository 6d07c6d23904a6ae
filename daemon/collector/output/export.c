#include "daemon/collector/output/export.h"

#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "daemon/collector/output/awaited.h"
#include "daemon/collector/output/call_warnings.h"
#include "daemon/collector/output/row_labels.h"
#include "daemon/collector/output/stack_export.h"
#include "daemon/collector/output/timeline_export.h"
#include "formats/profile/copy.h"
#include "formats/profile/limits.h"

#include <inttypes.h>
#include <math.h>

struct exporter {
	struct profile *profile;
	struct stack_export *stacks;
	struct key_set awaited;
	bool has_kind[SAMPLE_KINDS];
	size_t type_of[SAMPLE_KINDS][MAX_VALUES]; /* Where each value goes in the profile. */
};

/* Returns its sample, or NO_SAMPLE. */
static uint32_t export_row(struct exporter *exporter, const struct row *row)
{
	const struct row_key *key = &row->key;
	struct values own = row->values;
	location_list stack = { 0 };
	if (key->kind != SAMPLE_CALLS)
		stack_export_sample(exporter->stacks, key->stack, &stack);
	else if (!stack_export_calls(exporter->stacks, key, &stack))
		own.of[VALUE_COUNT] = 0;
	int64_t values[SAMPLE_KINDS * MAX_VALUES] = { 0 };
	for (int i = 0; i < MAX_VALUES; i++)
		values[exporter->type_of[key->kind][i]] += own.of[i];
	AUTO_FREE char *users_labels = xstrdup(key->origin->labels);
	labels list = row_labels(
		key, users_labels,
		key_set_find(&exporter->awaited, &key->tid, sizeof key->tid, &(uint32_t){ 0 }));
	struct sample sample = { stack.items, list.items, values, stack.count, list.count };
	uint32_t index = stack.count ? profile_add_sample(exporter->profile, &sample) : NO_SAMPLE;
	free(stack.items);
	free(list.items);
	return index;
}

static void add_types_of(struct exporter *exporter, enum sample_kind kind)
{
	struct profile *profile = exporter->profile;
	for (int i = 0; i < MAX_VALUES && value_names[kind][i].name; i++) {
		const struct value_name *value = &value_names[kind][i];
		size_t *type = &exporter->type_of[kind][i];
		if (profile_find_type(profile, value->name, type))
			continue;
		*type = profile->types.count;
		profile_add_type(profile, value->name, value->unit);
	}
}

/* Processes of several kinds may share a recording. */
static void add_types(struct exporter *exporter, const struct recording *recording)
{
	struct profile *profile = exporter->profile;
	exporter->has_kind[recording->call_modes ? SAMPLE_CALLS : SAMPLE_TIME] = true;
	exporter->has_kind[SAMPLE_HEAP] = recording->has_heap;
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		exporter->has_kind[row->key.kind] = true;
	for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
		if (exporter->has_kind[kind])
			add_types_of(exporter, kind);
	if (exporter->has_kind[SAMPLE_TIME]) {
		const size_t *time = exporter->type_of[SAMPLE_TIME];
		profile->default_type = time[recording->has_wall ? TIME_WALL : TIME_CPU];
		profile->period_type = profile->types.items[time[TIME_CPU]];
		profile->period = recording->period_ns;
	} else {
		profile->default_type = exporter->type_of[SAMPLE_CALLS][CALLS_WALL];
		profile->period_type = profile->types.items[profile->default_type];
	}
}

static int64_t largest_value(const struct row *row)
{
	int64_t largest = 0;
	for (int i = 0; i < MAX_VALUES; i++)
		largest = MAX(largest, row->values.of[i]);
	return largest;
}

/* No reader takes a file whose totals overflow, as those of a client with damaged memory may. */
static int64_t largest_possible_value(const struct recording *recording)
{
	int64_t sum = 0;
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		if (!add_magnitude(&sum, largest_value(row)))
			return INT64_MAX / HASH_COUNT(recording->rows);
	return INT64_MAX;
}

static void export_rows(struct exporter *exporter, const struct recording *recording)
{
	int64_t largest = largest_possible_value(recording);
	AUTO_FREE uint32_t *sample_of = sample_map_create(HASH_COUNT(recording->rows));
	size_t number = 0;
	for (const struct row *row = recording->rows; row; row = row->hh.next, number++)
		if (!values_are_zero(row->values) && largest_value(row) <= largest)
			sample_of[number] = export_row(exporter, row);
	if (!exporter->has_kind[SAMPLE_CALLS])
		timeline_export(exporter->profile, recording, sample_of);
	if (largest < INT64_MAX)
		profile_add_comment(
			exporter->profile,
			"warning=a process reported impossible figures, which are left out");
}

static struct profile *start_profile(const struct recording *recording)
{
	struct profile *profile = profile_create();
	profile->start_unix_ns = recording->start_unix_ns;
	profile->duration_ns = recording->end_ns - recording->start_ns;
	ARRAY_FOREACH(comment, recording->comments)
		profile_add_comment(profile, "%s", *comment);
	return profile;
}

static void note_lateness(struct profile *profile, const struct recording *recording)
{
	enum { NOTABLE_PART = 50 };
	int64_t total_ns = 0;
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		if (row->key.kind == SAMPLE_TIME)
			total_ns = add_saturating(total_ns, row->values.of[TIME_WALL]);
	if (recording->unseen_ns > total_ns / NOTABLE_PART)
		profile_add_comment(
			profile,
			"warning=" WARNING_FELL_BEHIND " in polling blocked threads, so some of "
			"their time is " MARKER_NOT_SAMPLED
			"; a lower rate, fewer threads or a less busy machine would help");
}

/* Rounded to a power of two, so that a thousand windows have only a few between them. */
static void note_thinning(struct profile *profile, const struct recording *recording)
{
	enum { NOTABLE_POLLS = 50 };
	if (recording->thinned_polls < NOTABLE_POLLS)
		return;
	double ms =
		(double)recording->thinned_ns / (double)recording->thinned_polls / MILLISECOND_NS;
	profile_add_comment(profile, COMMENT_POLL_MS "=%.0f", exp2(round(log2(ms + 1))));
}

/* Whoever records a run's heap asks what it still holds, unless that is next to nothing. A service
 * is asked about its time. */
static void note_memory(struct exporter *exporter, const struct recording *recording)
{
	enum { NOTABLE_PART = 10 };
	struct profile *profile = exporter->profile;
	if (recording->peak_resident)
		profile_add_comment(profile, COMMENT_PEAK_RESIDENT "=%" PRId64,
				    recording->peak_resident);
	profile_add_memory_chart(profile, &recording->memory_chart, recording->start_ns);
	if (!recording->has_heap || recording_has_comment(recording, "service"))
		return;
	const size_t *types = exporter->type_of[SAMPLE_HEAP];
	double in_use = 0, peak = 0;
	ARRAY_FOREACH(sample, profile->samples) {
		in_use += (double)sample->values[types[HEAP_INUSE_SPACE]];
		peak += (double)sample->values[types[HEAP_PEAK_SPACE]];
	}
	profile->default_type =
		types[in_use < peak / NOTABLE_PART ? HEAP_PEAK_SPACE : HEAP_INUSE_SPACE];
}

struct profile *export_profile(const struct recording *recording)
{
	struct exporter exporter = { .profile = start_profile(recording),
				     .awaited = awaited_threads(recording) };
	add_types(&exporter, recording);
	exporter.stacks = stack_export_create(exporter.profile, recording);
	export_rows(&exporter, recording);
	note_lateness(exporter.profile, recording);
	note_thinning(exporter.profile, recording);
	note_memory(&exporter, recording);
	if (calls_explain_lack(recording))
		profile_add_comment(exporter.profile, "warning=%s", calls_explain_lack(recording));
	else if (!exporter.has_kind[SAMPLE_TIME] && exporter.profile->samples.count == 0)
		profile_add_comment(
			exporter.profile,
			"warning=--only and --except leave out every function that ran");

	stack_export_free(exporter.stacks);
	key_set_free(&exporter.awaited);
	return exporter.profile;
}
