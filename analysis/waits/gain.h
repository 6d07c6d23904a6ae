/* analysis/waits/gain.h: the most that removing lines could take off a run. */
#pragma once
#include "analysis/ranking.h"

/* Whether it is the user's to change, more than a wait for another thread, and on a critical
 * path more than the waits whose cause is unknown. */
bool site_can_be_removed(const struct profile *profile, const struct metric *metric,
			 const struct row *site);

/* Their own time and, on a critical path, the waits that may end sooner without them: those for a
 * CPU, and those for a thread that is not known. */
int64_t sites_gain(const struct profile *profile, const struct metric *metric,
		   const struct row *sites, size_t count);
