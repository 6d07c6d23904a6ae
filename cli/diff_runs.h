/* cli/diff_runs.h: loads the two versions of a diff. Each file in a folder is a run, but the
 * windows of a store add up to one. */
#pragma once
#include "analysis/diff/diff.h"
#include "report/selection.h"

enum { OLD, NEW, VERSIONS };

struct version_options {
	struct time_span
		old_span; /* If it has an end, the old side does not go by the shared one. */
	struct stretch old_stretch; /* Likewise. */
	enum { SCALE_TIME, SCALE_NONE, SCALE_IF_SPANS } scale;
	bool skips_runnable; /* Leaves the waits for a CPU out of wall time. */
};

static inline bool has_old_span(const struct version_options *options)
{
	return options->old_span.since_unix_ns || options->old_span.until_unix_ns;
}

/* Starts zeroed. */
struct versions {
	struct diff_side sides[VERSIONS];
	struct selection merged[VERSIONS];
	/* Private. */
	char *names[VERSIONS];
	ARRAY(struct selection) selections[VERSIONS];
	ARRAY(struct diff_run) runs[VERSIONS];
};

/* The options name two paths, or one for both sides. Free *out even after a failure. */
MUST_CHECK bool versions_load(const struct selection_options *options,
			      const struct version_options *own, struct versions *out,
			      struct error *err);
void versions_free(struct versions *versions);
