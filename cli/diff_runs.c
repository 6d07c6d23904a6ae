#include "cli/diff_runs.h"

#include "common/cleanup.h"
#include "formats/profile/heap.h"
#include "report/terminal/quantity.h"

#include <math.h>
#include <string.h>

static const double NOTABLE_DIFFERENCE = 0.05; /* Between the lengths of two stores. */

/* Without --metric, the versions' own may differ: one was recorded with --cpu-only, say. */
static bool agree_on_metric(struct selection *merged, char *const *paths, struct error *err)
{
	const char *old = merged[OLD].metric.name, *new = merged[NEW].metric.name;
	bool new_is_better = strcmp(old, "wall") == 0;
	const char *choices[] = { new_is_better ? new : old, new_is_better ? old : new, "samples" };
	for (size_t i = 0; i < COUNT_OF(choices); i++) {
		struct metric metrics[VERSIONS];
		if (metric_select(merged[OLD].threads, choices[i], &metrics[OLD], err) &&
		    metric_select(merged[NEW].threads, choices[i], &metrics[NEW], err)) {
			merged[OLD].metric = metrics[OLD];
			merged[NEW].metric = metrics[NEW];
			return true;
		}
	}
	return error_set(err, "%s measures %s and %s measures %s; name a --metric that both have",
			 paths[OLD], old, paths[NEW], new);
}

static void zero_runnable(struct profile *profile, const struct metric *metric)
{
	ARRAY_FOREACH(sample, profile->samples)
		sample->values[metric->type] -= metric_runnable(metric, sample);
}

static bool skip_runnable(struct selection *selection, struct error *err)
{
	zero_runnable(selection->threads, &selection->metric);
	zero_runnable(selection->profile, &selection->metric);
	return metric_select(selection->threads, selection->metric.name, &selection->metric, err);
}

static struct time_span span_of(const struct selection_options *options,
				const struct version_options *own, int side)
{
	struct time_span span =
		side == OLD && has_old_span(own) ? own->old_span : options->files.span;
	span.by_middle = has_old_span(own);
	/* Within one folder, the two sides meet unless they are told otherwise. */
	if (options->paths.count == 1 && side == NEW && !span.since_unix_ns)
		span.since_unix_ns = own->old_span.until_unix_ns;
	if (options->paths.count == 1 && side == OLD && has_old_span(own) && !span.until_unix_ns)
		span.until_unix_ns = options->files.span.since_unix_ns;
	return span;
}

static struct file_choice choice_of(const struct selection_options *options,
				    const struct version_options *own, int side)
{
	struct file_choice choice = options->files;
	choice.span = span_of(options, own, side);
	choice.are_runs = true;
	if (side == OLD && own->old_stretch.text)
		choice.stretch = own->old_stretch;
	return choice;
}

static bool load_runs(const struct selection_options *options, const struct version_options *own,
		      struct versions *versions, int side, struct error *err)
{
	struct selection *merged = &versions->merged[side];
	double runnable_ns =
		(double)merged->metric.runnable * (double)unit_nanoseconds(merged->metric.unit);
	if (own->skips_runnable && !skip_runnable(merged, err))
		return false;
	const struct provenance *provenance = &merged->provenance;
	struct selection_options for_run = *options;
	for_run.metric = merged->metric.name;
	for_run.files = choice_of(options, own, side);
	bool has_runs = provenance->files.count > 1 && !provenance->is_store;
	for (size_t i = 0; has_runs && i < provenance->files.count; i++) {
		struct selection run = { 0 };
		bool ok = selection_read(&for_run, (const char *const *)&provenance->files.items[i],
					 1, &run, err) &&
			  (!own->skips_runnable || skip_runnable(&run, err));
		ARRAY_PUSH(versions->selections[side], run);
		if (!ok)
			return false;
		ARRAY_PUSH(versions->runs[side], (struct diff_run){ run.profile, run.metric });
	}
	if (!has_runs)
		ARRAY_PUSH(versions->runs[side],
			   (struct diff_run){ merged->profile, merged->metric });
	versions->sides[side] = (struct diff_side){ .name = versions->names[side],
						    .merged = merged->profile,
						    .runs = versions->runs[side].items,
						    .run_count = versions->runs[side].count };
	versions->sides[side].runnable_ns = runnable_ns / (double)versions->runs[side].count;
	return true;
}

static bool load_side(const struct selection_options *options, const struct version_options *own,
		      struct versions *versions, int side, struct error *err)
{
	const char *path = options->paths.items[options->paths.count == 1 ? 0 : side];
	struct selection_options for_side = *options;
	for_side.files = choice_of(options, own, side);
	struct selection *merged = &versions->merged[side];
	if (!time_span_check(&for_side.files.span, "its start", "its end", err) ||
	    !selection_read(&for_side, &path, 1, merged, err))
		return has_old_span(own) &&
		       error_prefix(err, "the %s side", side == OLD ? "old" : "new");
	AUTO_FREE char *period = selection_period(merged);
	bool has_period = merged->provenance.is_store || has_old_span(own);
	const char *which = for_side.files.stretch.text ?: has_period ? period : NULL;
	versions->names[side] = which ? xasprintf("%s (%s)", path, which) : xstrdup(path);
	return true;
}

static double length_of_run(const struct versions *versions, int side)
{
	return (double)versions->merged[side].loaded->duration_ns /
	       (double)versions->sides[side].run_count;
}

/* A service that was watched for twice as long has twice the time, though nothing has changed. */
static bool allow_for_length(const struct version_options *own, struct versions *versions,
			     struct error *err)
{
	double old = length_of_run(versions, OLD), new = length_of_run(versions, NEW);
	bool are_stores = versions->merged[OLD].provenance.is_store &&
			  versions->merged[NEW].provenance.is_store;
	if (is_heap_level(versions->merged[OLD].metric.name))
		return own->scale != SCALE_TIME ||
		       error_set(
			       err,
			       "--scale time does not apply to %s, which does not add up over time",
			       versions->merged[OLD].metric.name);
	if (old <= 0 || new <= 0)
		return own->scale != SCALE_TIME || error_set(err,
							     "%s does not say for how long it was "
							     "recorded, which --scale time needs",
							     versions->names[old <= 0 ? OLD : NEW]);
	if (own->scale == SCALE_TIME ||
	    (own->scale == SCALE_IF_SPANS &&
	     ((are_stores && has_old_span(own)) || own->old_stretch.text)))
		versions->sides[OLD].scale = old == new ? 0 : new / old;
	else if (own->scale == SCALE_IF_SPANS && are_stores &&
		 fabs(old / new - 1) > NOTABLE_DIFFERENCE)
		profile_add_comment(versions->merged[OLD].profile,
				    "warning=it was recorded for %s and the new side for %s; "
				    "--scale time allows for that",
				    quantity_of(llround(old), "ns").text,
				    quantity_of(llround(new), "ns").text);
	return true;
}

bool versions_load(const struct selection_options *options, const struct version_options *own,
		   struct versions *out, struct error *err)
{
	return load_side(options, own, out, OLD, err) && load_side(options, own, out, NEW, err) &&
	       selection_check(options, out->merged, VERSIONS, err) &&
	       agree_on_metric(out->merged, out->names, err) &&
	       load_runs(options, own, out, OLD, err) && load_runs(options, own, out, NEW, err) &&
	       allow_for_length(own, out, err);
}

void versions_free(struct versions *versions)
{
	for (int side = 0; side < VERSIONS; side++) {
		selection_free(&versions->merged[side]);
		ARRAY_FOREACH(selection, versions->selections[side])
			selection_free(selection);
		free(versions->selections[side].items);
		free(versions->runs[side].items);
		free(versions->names[side]);
	}
}
