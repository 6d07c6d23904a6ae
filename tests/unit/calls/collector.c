#include "tests/unit/calls/collector.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "daemon/collector/instrument/call_counts.h"
#include "daemon/collector/output/export.h"

#include <check.h>

static struct client client;

void collector_take_table(int table_fd)
{
	client = (struct client){ .uid = geteuid(),
				  .recording = recording_create(),
				  .origin = origin_create(1, "program", "") };
	call_counts_open(&client, table_fd);
	ck_assert_ptr_nonnull(client.calls);
}

void collector_add_window(int64_t calls[][CALLS_DEPTH], bool is_last)
{
	call_counts_reconcile(&client, clock_ns(CLOCK_MONOTONIC), is_last);
	struct recording *snapshot = recording_snapshot(client.recording, true);
	AUTO(profile_release) struct profile *window = export_profile(snapshot);
	recording_free(snapshot);
	ARRAY_FOREACH(sample, window->samples) {
		uint32_t leaf = window->locations.items[sample->stack[0]].function;
		const char *name = window->functions.items[leaf].name;
		if (name[0] != 'f' || sample->depth > CALLS_DEPTH || sample->values[0] < 0)
			ck_abort_msg("%ld calls of %s at depth %u", sample->values[0], name,
				     sample->depth);
		calls[strtol(name + 1, NULL, 10)][sample->depth - 1] += sample->values[0];
	}
	if (is_last) {
		origin_release(client.origin);
		recording_free(client.recording);
	}
}
