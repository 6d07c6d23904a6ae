/* `--fail-above`. */
#include "analysis/diff/diff.h"

#include <math.h>

static bool is_above(const struct diff_row *row, double limit)
{
	/* A gate that could never close would be worse than one without an allowance for noise. */
	return (double)row->delta > limit && (row->significant || isnan(row->margin));
}

const struct diff_row *diff_failure(const struct diff *diff)
{
	if (!diff->options.is_gate)
		return NULL;
	double limit = fabs((double)diff->old_total) * diff->options.fail_above / 100;
	const struct diff_row *echo = NULL;
	ARRAY_FOREACH(row, diff->rows) {
		if (is_above(row, limit) && !row->is_echo)
			return row;
		if (is_above(row, limit) && !echo)
			echo = row;
	}
	return echo ?: is_above(&diff->whole, limit) ? &diff->whole : NULL;
}
