#include "analysis/sites.h"

struct ranking sites_compute(const struct profile *profile, const struct metric *metric,
			     enum ordering ordering)
{
	return ranking_compute(profile, metric,
			       &(struct ranking_options){ GROUP_BY_LINE, ordering, true });
}
