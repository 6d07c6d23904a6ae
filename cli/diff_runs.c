#include "cli/diff_runs.h"

#include "common/cleanup.h"
#include "formats/folder.h"

#include <string.h>

/* Without --metric, the versions' own may differ: one was recorded with --cpu-only, say. */
static bool agree_on_metric(struct selection *merged, const char *const *paths, struct error *err)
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

static bool load_runs(const struct selection_options *options, struct versions *versions, int side,
		      struct error *err)
{
	const struct selection *merged = &versions->merged[side];
	const char *path = options->paths.items[side];
	AUTO(profile_paths_free) profile_paths files = { 0 };
	if (!profile_list(path, &files, err))
		return false;
	struct selection_options for_run = *options;
	for_run.metric = merged->metric.name;
	for (size_t i = 0; files.count > 1 && i < files.count; i++) {
		struct selection run = { 0 };
		bool ok = selection_read(&for_run, (const char *const *)&files.items[i], 1, &run,
					 err);
		ARRAY_PUSH(versions->selections[side], run);
		/* Every file has been read once, so here only its time can be against it. */
		if (!ok && (options->span.since_unix_ns || options->span.until_unix_ns))
			continue;
		if (!ok)
			return false;
		ARRAY_PUSH(versions->runs[side], (struct diff_run){ run.profile, run.metric });
	}
	if (!versions->runs[side].count)
		ARRAY_PUSH(versions->runs[side],
			   (struct diff_run){ merged->profile, merged->metric });
	versions->sides[side] =
		(struct diff_side){ path, merged->profile, versions->runs[side].items,
				    versions->runs[side].count };
	return true;
}

bool versions_load(const struct selection_options *options, struct versions *out, struct error *err)
{
	const char *const *paths = options->paths.items;
	return selection_read(options, &paths[OLD], 1, &out->merged[OLD], err) &&
	       selection_read(options, &paths[NEW], 1, &out->merged[NEW], err) &&
	       selection_check(options, out->merged, VERSIONS, err) &&
	       agree_on_metric(out->merged, paths, err) && load_runs(options, out, OLD, err) &&
	       load_runs(options, out, NEW, err);
}

void versions_free(struct versions *versions)
{
	for (int side = 0; side < VERSIONS; side++) {
		selection_free(&versions->merged[side]);
		ARRAY_FOREACH(selection, versions->selections[side])
			selection_free(selection);
		free(versions->selections[side].items);
		free(versions->runs[side].items);
	}
}
