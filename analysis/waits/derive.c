#include "analysis/waits/derive.h"

#include "analysis/select/metric.h"
#include "analysis/waits/blame.h"
#include "analysis/waits/critical_path.h"
#include "analysis/waits/deadlocks.h"
#include "common/cleanup.h"
#include "formats/profile/copy.h"

#include <string.h>

const char *derivation_metric(enum derivation derivation)
{
	static const char *const names[] = { METRIC_ELAPSED, METRIC_WORK, "waited" };
	return names[derivation];
}

enum derivation derivation_of_metric(const char *name)
{
	for (enum derivation derivation = 0; name && derivation < DERIVED_WAITS; derivation++)
		if (strcmp(name, derivation_metric(derivation)) == 0)
			return derivation;
	return DERIVATIONS;
}

/* An export of one has it already. */
static struct profile *copy_if_derived(const struct profile *profile, enum derivation derivation)
{
	size_t type;
	if (!profile_find_type(profile, derivation_metric(derivation), &type))
		return NULL;
	AUTO_FREE uint32_t *all = xcalloc(profile->samples.count, sizeof *all);
	for (size_t i = 0; i < profile->samples.count; i++)
		all[i] = i;
	return profile_copy_timed_samples(profile, all, profile->samples.count, NULL);
}

void derive_profiles(const struct profile *profile, unsigned wanted, struct profile **out)
{
	size_t wall_type;
	for (enum derivation derivation = 0; derivation < DERIVED_WAITS; derivation++) {
		if (wanted & 1u << derivation)
			out[derivation] = copy_if_derived(profile, derivation);
		if (out[derivation] || !profile->timeline)
			wanted &= ~(1u << derivation);
	}
	if (!wanted || !profile_find_type(profile, "wall", &wall_type))
		return;
	AUTO(wait_graph_free) struct wait_graph graph = wait_graph_create(profile);
	if (wanted & 1u << DERIVED_ELAPSED)
		out[DERIVED_ELAPSED] = critical_path(&graph, derivation_metric(DERIVED_ELAPSED));
	if (wanted == 1u << DERIVED_ELAPSED)
		return;
	AUTO(blame_free) struct blame blame = blame_create(&graph, wall_type);
	if (wanted & 1u << DERIVED_WORK)
		out[DERIVED_WORK] = blame_work(&blame, derivation_metric(DERIVED_WORK));
	if (wanted & 1u << DERIVED_WAITS)
		out[DERIVED_WAITS] = blame_waits(&blame, derivation_metric(DERIVED_WAITS));
	if (out[DERIVED_WAITS])
		deadlocks_note(&graph, out[DERIVED_WAITS]);
}
