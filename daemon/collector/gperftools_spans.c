#include "daemon/collector/gperftools_spans.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/protocol/paths.h"
#include "daemon/collector/aggregate/state.h"
#include "daemon/collector/output/output_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <utlist.h>

struct span {
	struct client *client;
	char *path; /* NULL while none is open. */
	int stream; /* If the path names one of the client's descriptors; else -1. */
	unsigned flags;
	struct recording *before; /* NULL if it covers the whole recording. */
	char *awaited;		  /* The path of the file that the client waits for, or NULL. */
	struct span *prev, *next;
};

static bool are_allowed, replace_the_file;
static char last_path[PATH_MAX] = "nothing, as profiling was never started";
static struct span *spans;

void spans_allow(void)
{
	are_allowed = true;
}

const char *spans_replacement(void)
{
	return replace_the_file ? last_path : NULL;
}

static struct span *find_span(const struct client *client)
{
	struct span *span;
	DL_FOREACH(spans, span)
		if (span->client == client)
			break;
	return span;
}

bool spans_are_open(void)
{
	return spans;
}

static void on_written(const char *path, const struct wire_notice *notice, const char *rescue_path)
{
	if (notice->kind != WIRE_NOTICE_FAILED)
		snprintf(last_path, sizeof last_path, "%s", rescue_path ?: path);
	struct span *span;
	DL_FOREACH(spans, span) {
		if (span->awaited && strcmp(span->awaited, path) == 0) {
			channel_notify(&span->client->channel, notice->kind, notice->text);
			free(TAKE(span->awaited));
			return;
		}
	}
}

static bool belongs(const struct span *span, const struct row_key *key)
{
	return (!span->before ||
		(key->origin == span->client->process.origin && key->kind != SAMPLE_HEAP)) &&
	       (!(span->flags & WIRE_SPAN_CPU_ONLY) ||
		(key->kind == SAMPLE_TIME && state_uses_cpu(key->state)));
}

static struct values gain_of(const struct span *span, const struct row *row)
{
	const struct row *before = NULL;
	if (span->before)
		HASH_FIND(hh, span->before->rows, &row->key, sizeof row->key, before);
	return before ? values_minus(row->values, before->values) : row->values;
}

/* The key for all of a process's samples with that stack and those labels. */
static struct row_key whatever_the_thread(const struct row *row)
{
	return (struct row_key){ .stack = row->key.stack,
				 .labels = row->key.labels,
				 .origin = row->key.origin };
}

/* Time just after a thread's last sample goes to that sample's stack. Where the sample came before
 * the span, so did the time. Likewise, the cost of a sleep is left out where the sleep is. */
static void add_gains(const struct span *span, const struct row *all, struct row **gains)
{
	struct row *sampled = NULL, *found;
	for (const struct row *row = all; row; row = row->hh.next) {
		struct row_key key = whatever_the_thread(row);
		if (belongs(span, &row->key))
			rows_add(&sampled, &key,
				 (struct values){ { gain_of(span, row).of[VALUE_COUNT] } },
				 row->extent);
	}
	for (const struct row *row = all; row; row = row->hh.next) {
		struct row_key key = whatever_the_thread(row);
		// NOLINTNEXTLINE(clang-analyzer-core.Undefined*): the key has no padding.
		HASH_FIND(hh, sampled, &key, sizeof key, found);
		if (belongs(span, &row->key) &&
		    (found || key.stack->frames[0]->kind == FRAME_MARKER ||
		     row->key.kind != SAMPLE_TIME))
			rows_add(gains, &row->key, gain_of(span, row), row->extent);
	}
	rows_free(&sampled);
}

static void write_span(const struct span *span)
{
	struct recording *snapshot = recording_snapshot(span->client->process.recording, false);
	struct row *all = TAKE(snapshot->rows);
	struct row_timeline timeline = row_timeline_take(&snapshot->timeline);
	add_gains(span, all, &snapshot->rows);
	row_timeline_copy(&snapshot->timeline, snapshot->rows, &timeline);
	row_timeline_free(&timeline);
	rows_free(&all);
	snapshot->has_wall &= (span->flags & WIRE_SPAN_WALL) != 0;
	if (span->before) {
		snapshot->has_heap = false;
		memory_chart_free(&snapshot->memory_chart);
		snapshot->start_unix_ns += span->before->end_ns - snapshot->start_ns;
		snapshot->start_ns = span->before->end_ns;
	}
	output_file_write((struct output_file){ span->path, span->stream }, snapshot, on_written);
}

static void close_span(struct span *span)
{
	free(TAKE(span->path));
	close_fd(&span->stream);
	recording_free(TAKE(span->before));
}

/* The client waits meanwhile, so its descriptor is still the one that it means. */
static bool open_span(struct client *client, const char *path, unsigned flags)
{
	const char *entry = path_within_process(path);
	AUTO_FREE char *its = xasprintf("/proc/%d/%s", client->process.procfs_pid, entry ?: "");
	int stream =
		entry ? open(its, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;
	if (entry && stream < 0)
		return false;
	struct span *span = find_span(client);
	if (!span) {
		span = xcalloc(1, sizeof *span);
		span->client = client;
		span->stream = -1;
		DL_APPEND(spans, span);
	}
	close_span(span);
	span->path = xstrdup(path);
	span->stream = stream;
	span->flags = flags;
	if (!(flags & WIRE_SPAN_WHOLE_RUN))
		span->before = recording_snapshot(client->process.recording, false);
	return true;
}

bool spans_admit(struct client *client, const struct wire_span *request)
{
	if (!are_allowed || client->process.uid != geteuid() || request->path[0] != '/') {
		channel_notify(
			&client->channel, WIRE_NOTICE_FAILED,
			"only a private collector of the program's own user writes files for it");
		return false;
	}
	replace_the_file |= request->header.flags & WIRE_SPAN_REPLACES_FILE;
	return request->action != WIRE_SPAN_NOTHING;
}

void spans_serve(struct client *client, const struct wire_span *request)
{
	enum wire_span_action action = request->action;
	struct span *span = find_span(client);
	if (action == WIRE_SPAN_START) {
		bool is_open = open_span(client, request->path, request->header.flags);
		channel_notify(&client->channel, is_open ? WIRE_NOTICE_WRITTEN : WIRE_NOTICE_FAILED,
			       is_open ? "" : "the collector cannot open the program's descriptor");
	} else if (!span || !span->path) {
		channel_notify(&client->channel, WIRE_NOTICE_FAILED,
			       "the link to the collector broke after profiling had started");
	} else if (action == WIRE_SPAN_FLUSH &&
		   output_file_is_written_once((struct output_file){ span->path, span->stream })) {
		channel_notify(&client->channel, WIRE_NOTICE_WRITTEN, "");
	} else {
		free(span->awaited);
		span->awaited = xstrdup(span->path);
		write_span(span);
		if (action == WIRE_SPAN_STOP)
			close_span(span);
	}
}

void spans_leave(struct client *client)
{
	struct span *span = find_span(client);
	if (!span)
		return;
	DL_DELETE(spans, span);
	if (span->path)
		write_span(span);
	close_span(span);
	free(span->awaited);
	free(span);
}
