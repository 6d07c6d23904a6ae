#include "analysis/waits/gain.h"

#include "analysis/select/frames.h"
#include "analysis/select/ownership.h"
#include "analysis/sites.h"
#include "analysis/waits/kinds.h"
#include "common/cleanup.h"
#include "formats/profile/labels.h"

#include <string.h>

bool site_can_be_removed(const struct profile *profile, const struct metric *metric,
			 const struct row *site)
{
	AUTO_FREE uint8_t *traits = frame_traits(profile), *owners = frame_owners(profile);
	if (owners[site->location] != OWNER_USER || traits[site->location] & FRAME_MARKER)
		return false;
	AUTO(wait_kinds_free) struct wait_kinds kinds = wait_kinds_find(profile);
	AUTO_FREE bool *holds = sites_mark_samples(profile, site, 1);
	int64_t within = 0, outside = 0;
	for (size_t i = 0; i < profile->samples.count; i++)
		if (wait_is_for_thread(kinds.of[i].kind))
			*(holds[i] ? &within : &outside) +=
				profile->samples.items[i].values[metric->type];
	return within <= site->total / 2 &&
	       (outside <= site->total || strcmp(metric->name, METRIC_ELAPSED) != 0);
}

int64_t sites_gain(const struct profile *profile, const struct metric *metric,
		   const struct row *sites, size_t count)
{
	AUTO_FREE bool *holds = sites_mark_samples(profile, sites, count);
	bool is_path = strcmp(metric->name, METRIC_ELAPSED) == 0;
	AUTO(wait_kinds_free)
	struct wait_kinds kinds = is_path ? wait_kinds_find(profile) : (struct wait_kinds){ 0 };
	int64_t total = 0;
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		if (holds[i] || (is_path && (wait_is_for_thread(kinds.of[i].kind) ||
					     sample_activity(sample) == ACTIVITY_RUNNABLE)))
			total += sample->values[metric->type];
	}
	return total;
}
