#include "daemon/collector/output/export.h"

#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "daemon/collector/aggregate/state.h"
#include "daemon/collector/instrument/call_counts.h"
#include "daemon/collector/output/row_labels.h"
#include "daemon/collector/output/stack_export.h"
#include "daemon/collector/target/labels_and_pause.h"
#include "formats/profile/limits.h"

struct export
{
	struct profile *profile;
	struct stack_export *stacks;
	bool has_samples, has_calls;
};

static void export_row(struct export *export, const struct row *row)
{
	const struct row_key *key = &row->key;
	location_list stack = { 0 };
	int64_t samples = 0, calls = 0;
	if (key->origin->counts_calls) {
		calls = stack_export_calls(export->stacks, key, &stack) ? row->count : 0;
	} else if (!stack_is_paused(key->stack)) {
		samples = row->count;
		stack_export_sample(export->stacks, key->stack, &stack);
	}
	int64_t sampled[] = { samples, state_uses_cpu(key->state) ? row->time_ns : 0, row->time_ns,
			      calls },
		counted[] = { calls, row->time_ns };
	AUTO_FREE char *users_labels = xstrdup(key->origin->labels);
	labels list = row_labels(key, users_labels);
	if (stack.count)
		profile_add_sample(export->profile,
				   &(struct sample){ stack.items, list.items,
						     export->has_samples ? sampled : counted,
						     stack.count, list.count });
	free(stack.items);
	free(list.items);
}

/* Processes of both kinds may share a recording. */
static void add_types(struct export *export, const struct recording *recording)
{
	struct profile *profile = export->profile;
	export->has_calls = recording_has_comment(recording, "mode");
	export->has_samples = !export->has_calls;
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		*(row->key.origin->counts_calls ? &export->has_calls : &export->has_samples) = true;
	if (!export->has_samples) {
		profile_add_type(profile, "calls", "count");
		profile_add_type(profile, "wall", "nanoseconds");
		profile->default_type = 1;
		profile->period_type = profile->types.items[1];
		return;
	}
	profile_add_type(profile, "samples", "count");
	profile_add_type(profile, "cpu", "nanoseconds");
	profile_add_type(profile, "wall", "nanoseconds");
	if (export->has_calls)
		profile_add_type(profile, "calls", "count");
	profile->default_type = recording->has_wall ? 2 : 1;
	profile->period_type = profile->types.items[1];
	profile->period = recording->period_ns;
}

/* No reader takes a file whose totals overflow, as those of a client with damaged memory may. */
static int64_t largest_possible_value(const struct recording *recording)
{
	int64_t sum = 0;
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		if (!add_magnitude(&sum, MAX(row->count, row->time_ns)))
			return INT64_MAX / HASH_COUNT(recording->rows);
	return INT64_MAX;
}

static void export_rows(struct export *export, const struct recording *recording)
{
	int64_t largest = largest_possible_value(recording);
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		if (MAX(row->count, row->time_ns) <= largest)
			export_row(export, row);
	if (largest < INT64_MAX)
		profile_add_comment(
			export->profile,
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
		total_ns = add_saturating(total_ns, row->time_ns);
	if (recording->unseen_ns > total_ns / NOTABLE_PART)
		profile_add_comment(
			profile,
			"warning=" WARNING_FELL_BEHIND " in looking at blocked threads, so some of "
			"their time is " MARKER_NOT_SAMPLED
			"; a lower rate, fewer threads or a less busy machine would help");
}

struct profile *export_profile(const struct recording *recording)
{
	struct export export = { .profile = start_profile(recording) };
	add_types(&export, recording);
	export.stacks = stack_export_create(export.profile, recording);
	export_rows(&export, recording);
	note_lateness(export.profile, recording);
	if (call_counts_explain_lack(recording))
		profile_add_comment(export.profile, "warning=%s",
				    call_counts_explain_lack(recording));
	else if (!export.has_samples && export.profile->samples.count == 0)
		profile_add_comment(
			export.profile,
			"warning=--only and --except leave out every function that ran");

	stack_export_free(export.stacks);
	return export.profile;
}
