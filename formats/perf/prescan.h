/* formats/perf/prescan.h: a first pass over `perf script` text, for what a profile must know before
 * its first sample. */
#pragma once
#include "common/file.h"
#include "common/key_set.h"
#include "formats/input/builder.h"

/* Starts zeroed. */
struct perf_survey {
	struct key_set events; /* The type of event N is N + 1, after samples/count. */
	struct key_set pids;
	ARRAY(const char *) process_names; /* For each of `pids`, its main thread's. */
};

/* Gives the intake's profile its types, period, duration and first mapping. */
MUST_CHECK bool perf_survey_run(struct perf_survey *survey, struct bytes content,
				struct intake *intake, struct error *err);
void perf_survey_free(struct perf_survey *survey);
