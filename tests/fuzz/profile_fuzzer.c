/* Any file as a profile: telling its format, gzip, UTF-16, fingerprints, and then every analysis.
 */
#include "analysis/call_tree.h"
#include "analysis/quality.h"
#include "analysis/select/idle.h"
#include "analysis/sites.h"
#include "analysis/stacks.h"
#include "formats/decode.h"
#include "formats/profile/fingerprint.h"
#include "formats/profile/merge.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/analysis/properties.h"

static void analyse(const struct profile *profile)
{
	struct error err;
	struct metric metric;
	REQUIRE(metric_select(profile, NULL, &metric, &err));
	struct call_tree_options options = { .grouping = GROUP_BY_LINE, .max_depth = SIZE_MAX };
	struct call_tree tree = call_tree_compute(profile, &metric, &options);
	call_tree_free(&tree);
	struct ranking sites = sites_compute(profile, &metric, ORDER_BY_TOTAL);
	ranking_free(&sites);
	struct stacks stacks = stacks_compute(profile, &metric);
	stacks_free(&stacks);
	struct idle_threads idle = idle_threads_find(profile, &metric);
	idle_threads_free(&idle);
	struct fingerprints prints = fingerprints_read(profile);
	fingerprints_free(&prints);
	quality_compute(profile, &metric);
}

void fuzz(struct bytes input)
{
	AUTO(profile_release) struct profile *profile = decode_and_check(profile_decode, input);
	if (!profile)
		return;
	analyse(profile);
	REQUIRE(self_shares_sum_to_100(profile));
	REQUIRE(diff_with_itself_is_empty(profile));

	struct error err;
	AUTO(profile_release) struct profile *again = decode_and_check(profile_decode, input);
	if (profile_merge(profile, again, &err))
		check_profile(profile);
}
