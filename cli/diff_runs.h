/* cli/diff_runs.h: loads the two versions of a diff. Each file in a folder is a run. */
#pragma once
#include "analysis/diff.h"
#include "cli/selection.h"

enum { OLD, NEW, VERSIONS };

/* Starts zeroed. */
struct versions {
	struct diff_side sides[VERSIONS];
	struct selection merged[VERSIONS];
	/* Private. */
	ARRAY(struct selection) selections[VERSIONS];
	ARRAY(struct diff_run) runs[VERSIONS];
};

/* The options name two paths. Free *out even after a failure. */
MUST_CHECK bool versions_load(const struct selection_options *options, struct versions *out,
			      struct error *err);
void versions_free(struct versions *versions);
