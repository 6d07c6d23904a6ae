#include "daemon/recording.h"

#include "common/cleanup.h"
#include "common/clock.h"

enum { MAX_COMMENTS = 64 };

static void start_span(struct recording *recording)
{
	recording->start_unix_ns = clock_ns(CLOCK_REALTIME);
	recording->start_ns = clock_ns(CLOCK_MONOTONIC);
}

struct recording *recording_create(void)
{
	struct recording *recording = xcalloc(1, sizeof *recording);
	start_span(recording);
	return recording;
}

void recording_free(struct recording *recording)
{
	if (!recording)
		return;
	pools_settle(&recording->pools, &recording->rows);
	rows_free(&recording->rows);
	ARRAY_FOREACH(comment, recording->comments)
		free(*comment);
	free(recording->comments.items);
	binary_release(recording->program);
	free(recording);
}

void recording_comment(struct recording *recording, const char *key, const char *value)
{
	AUTO_FREE char *wanted = xasprintf("%s=%s", key, value);
	ARRAY_FOREACH(comment, recording->comments)
		if (strcmp(*comment, wanted) == 0)
			return;
	if (recording->comments.count < MAX_COMMENTS)
		ARRAY_PUSH(recording->comments, TAKE(wanted));
}

bool recording_has_comment(const struct recording *recording, const char *key)
{
	size_t length = strlen(key);
	ARRAY_FOREACH(comment, recording->comments)
		if (strncmp(*comment, key, length) == 0 && (*comment)[length] == '=')
			return true;
	return false;
}

void recording_set_program(struct recording *recording, struct binary *program)
{
	if (recording->program || !program)
		return;
	binary_hold(program);
	recording->program = program;
}

void recording_reach_back(struct recording *recording, int64_t time_ns)
{
	int64_t earlier_ns = MAX(0, recording->start_ns - time_ns);
	recording->start_ns -= earlier_ns;
	recording->start_unix_ns -= earlier_ns;
}

struct recording *recording_snapshot(struct recording *recording, bool restart)
{
	struct recording *snapshot = recording_create();
	snapshot->period_ns = recording->period_ns;
	snapshot->has_wall = recording->has_wall;
	snapshot->start_unix_ns = recording->start_unix_ns;
	snapshot->end_ns = snapshot->start_ns;
	snapshot->start_ns = recording->start_ns;
	recording_set_program(snapshot, recording->program);
	ARRAY_FOREACH(comment, recording->comments)
		ARRAY_PUSH(snapshot->comments, xstrdup(*comment));
	pools_settle(&recording->pools, &recording->rows);
	if (restart) {
		snapshot->rows = TAKE(recording->rows);
		start_span(recording);
	}
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		rows_add(&snapshot->rows, &row->key, row->count, row->time_ns);
	return snapshot;
}
