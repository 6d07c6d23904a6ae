#include "tests/unit/calls/collector.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "daemon/collector/instrument/call_counts.h"
#include "daemon/collector/output/export.h"

#include <check.h>

static struct process process;
static struct call_counts *counts;

void collector_take_table(int table_fd)
{
	process = (struct process){ .uid = geteuid(),
				    .recording = recording_create(),
				    .origin = origin_create(1, "program", "") };
	counts = call_counts_open(&process, table_fd);
	ck_assert_ptr_nonnull(counts);
}

void collector_add_window(int64_t calls[][CALLS_DEPTH], bool is_last)
{
	call_counts_reconcile(counts, clock_ns(CLOCK_MONOTONIC), is_last);
	struct recording *snapshot = recording_snapshot(process.recording, true);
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
		call_counts_free(counts);
		origin_release(process.origin);
		recording_free(process.recording);
	}
}
