#include "report/answer.h"

#include "analysis/waits/critical_path.h"
#include "formats/profile/labels.h"
#include "formats/profile/tracks.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_OBSERVATIONS = 5 }; /* With less, all threads were idle, and that is the answer. */

static bool asks_for_samples(const struct filter *filter)
{
	return filter->threads.count || filter->processes.count || filter->states.count ||
	       filter->labels.count || filter->patterns[FILTER_ONLY].count ||
	       filter->patterns[FILTER_FOCUS].count;
}

void answer_prepare(struct selection_options *options)
{
	if (derivation_of_metric(options->metric) != DERIVATIONS)
		options->derived |= 1u << DERIVED_WAITS;
	else if (!options->metric && !asks_for_samples(&options->filter))
		options->derived |=
			1u << DERIVED_WAITS | 1u << DERIVED_ELAPSED | 1u << DERIVED_WORK;
}

static bool has_enough(const struct profile *profile)
{
	struct metric metric;
	struct error unused;
	return profile && metric_select(profile, NULL, &metric, &unused) &&
	       metric.observations >= FEWEST_OBSERVATIONS;
}

static bool has_several_threads(const struct selection *selection)
{
	ARRAY_FOREACH(comment, selection->loaded->comments)
		if (strcmp(*comment, COMMENT_IDS "=" IDS_OF_SEVERAL) == 0)
			return true;
	size_t count;
	free(profile_tracks(selection->loaded, &count));
	return count > (selection->provenance.is_store ? 1 : selection->provenance.files.count);
}

static bool waits_for_work(const struct profile *waits)
{
	ARRAY_FOREACH(sample, waits->samples)
		if (*sample_label(sample, LABEL_WAIT_FOR))
			return true;
	return false;
}

enum derivation answer_derivation(const struct selection_options *options,
				  const struct selection *selection, const char **no_pace)
{
	const struct profile *path = selection->derived[DERIVED_ELAPSED],
			     *waits = selection->derived[DERIVED_WAITS];
	*no_pace = NULL;
	if (options->metric || asks_for_samples(&options->filter) || !path || !waits ||
	    strcmp(selection->metric.name, "wall") != 0)
		return DERIVATIONS;
	bool is_whole = profile_comment(path, COMMENT_RUN);
	const char *doubt = profile_comment(path, COMMENT_NO_PACE);
	if (is_whole && !doubt)
		return has_several_threads(selection) && has_enough(path) ? DERIVED_ELAPSED
									  : DERIVATIONS;
	*no_pace = is_whole ? doubt : NULL;
	return (has_several_threads(selection) || waits_for_work(waits)) &&
			       has_enough(selection->derived[DERIVED_WORK])
		       ? DERIVED_WORK
		       : DERIVATIONS;
}

bool answer_choose(const struct selection_options *options, struct selection *selection,
		   struct error *err)
{
	enum derivation derivation = answer_derivation(options, selection, &selection->no_pace);
	return derivation == DERIVATIONS || selection_switch(options, selection, derivation, err);
}
