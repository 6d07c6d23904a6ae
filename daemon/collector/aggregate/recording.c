#include "daemon/collector/aggregate/recording.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/text.h"

enum { MAX_COMMENTS = 1000, SAMPLES_TO_WEIGH = 32 };
#define MORE_WARNINGS \
	"warning=there were more than a thousand warnings; the later ones are left out"

void recording_restart_clock(struct recording *recording)
{
	recording->start_unix_ns = clock_ns(CLOCK_REALTIME);
	recording->start_ns = clock_ns(CLOCK_MONOTONIC);
}

struct recording *recording_create(void)
{
	struct recording *recording = xcalloc(1, sizeof *recording);
	recording_restart_clock(recording);
	return recording;
}

void recording_free(struct recording *recording)
{
	if (!recording)
		return;
	short_threads_reconcile(&recording->short_threads, &recording->rows, 0);
	row_timeline_free(&recording->timeline);
	rows_free(&recording->rows);
	ARRAY_FOREACH(comment, recording->comments)
		free(*comment);
	free(recording->comments.items);
	memory_chart_free(&recording->memory_chart);
	binary_release(recording->program);
	free(recording);
}

struct row *recording_add_row(struct recording *recording, const struct row_key *key,
			      struct values values, struct interval when)
{
	recording->changes++;
	return key->stack ? rows_add(&recording->rows, key, values, when) : NULL;
}

static bool has_key(const char *comment, const char *key)
{
	return text_starts_with(comment, key) && comment[strlen(key)] == '=';
}

static bool has_comment(const struct recording *recording, const char *wanted)
{
	ARRAY_FOREACH(comment, recording->comments)
		if (strcmp(*comment, wanted) == 0)
			return true;
	return false;
}

static void add_comment(struct recording *recording, const char *wanted)
{
	if (has_comment(recording, wanted))
		return;
	/* Past the limit there is still room for those that a reader needs, which are few. */
	size_t limit = has_key(wanted, "warning") ? MAX_COMMENTS : 2 * MAX_COMMENTS;
	if (recording->comments.count < limit)
		ARRAY_PUSH(recording->comments, xstrdup(wanted));
	else if (!has_comment(recording, MORE_WARNINGS))
		ARRAY_PUSH(recording->comments, xstrdup(MORE_WARNINGS));
}

void recording_comment(struct recording *recording, const char *key, const char *value)
{
	AUTO_FREE char *comment = xasprintf("%s=%s", key, value);
	add_comment(recording, comment);
}

bool recording_has_comment(const struct recording *recording, const char *key)
{
	ARRAY_FOREACH(comment, recording->comments)
		if (has_key(*comment, key))
			return true;
	return false;
}

void recording_forget_comments(struct recording *recording, const char *key)
{
	size_t kept = 0;
	ARRAY_FOREACH(comment, recording->comments) {
		if (has_key(*comment, key))
			free(*comment);
		else
			recording->comments.items[kept++] = *comment;
	}
	recording->comments.count = kept;
}

void recording_set_program(struct recording *recording, struct binary *program)
{
	if (recording->program || !program)
		return;
	binary_hold(program);
	recording->program = program;
}

void recording_note_lateness(struct recording *recording, int64_t unseen_ns)
{
	recording->unseen_ns = add_saturating(recording->unseen_ns, unseen_ns);
	recording->all_unseen_ns = add_saturating(recording->all_unseen_ns, unseen_ns);
}

void recording_reach_back(struct recording *recording, int64_t time_ns)
{
	int64_t earlier_ns = MAX(0, recording->start_ns - time_ns);
	recording->start_ns -= earlier_ns;
	recording->start_unix_ns -= earlier_ns;
}

static void add_all_but_rows(struct recording *sum, const struct recording *snapshot)
{
	sum->period_ns = MAX(sum->period_ns, snapshot->period_ns);
	sum->unseen_ns = add_saturating(sum->unseen_ns, snapshot->unseen_ns);
	sum->thinned_polls += snapshot->thinned_polls;
	sum->thinned_ns = add_saturating(sum->thinned_ns, snapshot->thinned_ns);
	sum->has_wall |= snapshot->has_wall;
	sum->has_heap |= snapshot->has_heap;
	sum->peak_resident = MAX(sum->peak_resident, snapshot->peak_resident);
	ARRAY_FOREACH(point, snapshot->memory_chart.points)
		memory_chart_add(&sum->memory_chart, point->time_ns, point->level);
	sum->call_modes |= snapshot->call_modes;
	recording_reach_back(sum, snapshot->start_ns);
	sum->end_ns = MAX(sum->end_ns, snapshot->end_ns);
	recording_set_program(sum, snapshot->program);
	ARRAY_FOREACH(comment, snapshot->comments)
		add_comment(sum, *comment);
}

void recording_add(struct recording *sum, const struct recording *snapshot)
{
	add_all_but_rows(sum, snapshot);
	for (const struct row *row = snapshot->rows; row; row = row->hh.next)
		rows_add(&sum->rows, &row->key, row->values, row->extent);
	row_timeline_copy(&sum->timeline, sum->rows, &snapshot->timeline);
}

struct recording *recording_snapshot(struct recording *recording, bool restart)
{
	struct recording *snapshot = recording_create();
	snapshot->end_ns = snapshot->start_ns;
	short_threads_reconcile(&recording->short_threads, &recording->rows, 0);
	if (!restart) {
		recording_add(snapshot, recording);
		return snapshot;
	}
	add_all_but_rows(snapshot, recording);
	snapshot->rows = TAKE(recording->rows);
	snapshot->timeline = row_timeline_take(&recording->timeline);
	recording->unseen_ns = recording->thinned_polls = recording->thinned_ns = 0;
	recording->peak_resident = 0;
	recording->has_heap = false;
	memory_chart_free(&recording->memory_chart);
	recording_restart_clock(recording);
	return snapshot;
}

struct recording *recording_checkpoint(struct recording *recording, bool is_whole)
{
	struct recording *part = recording_create();
	part->end_ns = part->start_ns;
	short_threads_reconcile(&recording->short_threads, &recording->rows, SAMPLES_TO_WEIGH);
	add_all_but_rows(part, recording);
	for (struct row *row = recording->rows; row; row = row->hh.next) {
		rows_add(&part->rows, &row->key,
			 is_whole ? row->values : values_minus(row->values, row->saved),
			 row->extent);
		row->saved = row->values;
	}
	row_timeline_save(&part->timeline, part->rows, &recording->timeline, is_whole,
			  part->end_ns);
	return part;
}
