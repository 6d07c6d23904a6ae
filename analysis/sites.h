/* analysis/sites.h: source lines, ranked and folded for reading.
 *
 * Start-up frames are left out. Library frames give way to the user's line that called them, which
 * gets their self time. Lines that only pass the same samples on are one row, if totals rank
 * them. A row's total is always that of the line which names it. */
#pragma once
#include "analysis/ranking.h"

struct ranking sites_compute(const struct profile *profile, const struct metric *metric,
			     enum ordering ordering);

/* For each sample, whether it holds any of these sites. The caller frees the list. */
bool *sites_mark_samples(const struct profile *profile, const struct row *sites, size_t count);
