#include "report/selection.h"

#include "analysis/waits/sum.h"
#include "common/cleanup.h"
#include "formats/profile/heap.h"
#include "report/resolve/resolve.h"

#include <string.h>
#include <time.h>

_Static_assert((int)DERIVATIONS <= MOST_OFFSHOOTS, "the loader must have room for all");

static bool apply_filters(const struct selection_options *options, struct selection *selection,
			  const char *metric, struct error *err)
{
	selection->threads =
		filter_by_labels(selection->loaded, &options->filter) ?: selection->loaded;
	selection->profile =
		filter_frames(selection->threads, &options->filter) ?: selection->threads;
	return metric_select(selection->threads, metric, &selection->metric, err);
}

static void drop_filtered(struct selection *selection)
{
	if (selection->profile != selection->threads)
		profile_free(selection->profile);
	if (selection->threads != selection->loaded)
		profile_free(selection->threads);
	selection->profile = selection->threads = selection->loaded;
}

bool selection_switch(const struct selection_options *options, struct selection *selection,
		      enum derivation derivation, struct error *err)
{
	const char *metric = derivation_metric(derivation);
	if (!selection->derived[derivation] && derivation != DERIVED_WAITS &&
	    selection->provenance.untimed) {
		AUTO_FREE char *flag = xasprintf("--metric %s", metric);
		return error_no_timeline(err, flag, selection->loaded);
	}
	if (!selection->derived[derivation])
		return error_set(err,
				 "%s%s needs a recording with blocked time, as `sleepy record` "
				 "takes by default",
				 derivation == DERIVED_WAITS ? "this command" : "--metric ",
				 derivation == DERIVED_WAITS ? "" : metric);
	drop_filtered(selection);
	selection->recorded = selection->loaded;
	selection->loaded = TAKE(selection->derived[derivation]);
	return apply_filters(options, selection, metric, err);
}

bool selection_read(const struct selection_options *options, const char *const *paths, size_t count,
		    struct selection *out, struct error *err)
{
	if (options->files.stretch.text && heap_type_named(options->metric ?: "") != HEAP_TYPES)
		return error_set(err,
				 "%s cannot cut %s, as a heap's lines are known for a whole "
				 "recording or window; 'sleepy timeline' draws its size",
				 options->files.stretch.flag, options->metric);
	enum derivation asked = derivation_of_metric(options->metric);
	unsigned asked_bit = asked == DERIVATIONS ? 0 : 1u << asked;
	struct offshoots offshoots = { .wanted = options->derived | asked_bit,
				       .timed = options->timed | asked_bit,
				       .make = derive_profiles };
	bool ok = profile_load(paths, count, &options->files, &offshoots, &out->loaded,
			       &out->provenance, err);
	memcpy(out->derived, offshoots.profiles, sizeof out->derived);
	if (ok && profile_comment(out->loaded, COMMENT_SUM))
		sum_unpack(&out->loaded, offshoots.wanted, out->derived);
	ok = ok &&
	     resolve_profile(&out->loaded, options->binaries.items, options->binaries.count, err);
	for (size_t i = 0; ok && i < DERIVATIONS; i++)
		ok = !out->derived[i] || resolve_profile(&out->derived[i], options->binaries.items,
							 options->binaries.count, err);
	out->profile = out->threads = out->loaded;
	if (!ok)
		return false;
	out->stretch = options->files.stretch.text;
	return (asked_bit ? selection_switch(options, out, asked, err)
			  : apply_filters(options, out, options->metric, err)) ||
	       error_prefix(err, "%s%s", paths[0], count > 1 ? " and the others" : "");
}

bool selection_load(const struct selection_options *options, struct selection *out,
		    struct error *err)
{
	return selection_read(options, options->paths.items, options->paths.count, out, err) &&
	       selection_check(options, out, 1, err);
}

bool selection_check_timeline(const struct selection *selection, const char *needer,
			      struct error *err)
{
	return provenance_check_timeline(&selection->provenance, selection->loaded, needer, err);
}

void selection_free(struct selection *selection)
{
	drop_filtered(selection);
	profile_free(selection->loaded);
	profile_free(selection->recorded);
	for (size_t i = 0; i < DERIVATIONS; i++)
		profile_free(selection->derived[i]);
	provenance_free(&selection->provenance);
}

char *selection_period(const struct selection *selection)
{
	time_t first = selection->provenance.first_unix_ns / SECOND_NS,
	       last = selection->provenance.last_unix_ns / SECOND_NS;
	struct tm from = { 0 }, to = { 0 };
	localtime_r(&first, &from);
	localtime_r(&last, &to);
	char start[64], end[64];
	bool is_one_day = from.tm_year == to.tm_year && from.tm_yday == to.tm_yday;
	strftime(start, sizeof start, "%F %T", &from);
	strftime(end, sizeof end, is_one_day ? "%T %Z" : "%F %T %Z", &to);
	return xasprintf("%s to %s", start, end);
}
