/* formats/perf/prescan.h: a first pass over `perf script` text, for what a profile must know before
 * its first sample. */
#pragma once
#include "common/file.h"
#include "common/key_set.h"
#include "formats/input/builder.h"
#include "formats/perf/times.h"

/* Starts zeroed. */
struct perf_prescan {
	struct key_set events; /* The type of event N is N + 1, after samples/count. */
	struct key_set pids;
	ARRAY(const char *) process_names; /* For each of `pids`, its main thread's. */
	struct perf_times times;
};

/* Gives the builder's profile its types, period, duration, first mapping and an empty timeline. */
MUST_CHECK bool perf_prescan_run(struct perf_prescan *prescan, struct bytes content,
				 struct builder *builder, struct error *err);
void perf_prescan_free(struct perf_prescan *prescan);
