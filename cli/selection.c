#include "cli/selection.h"

#include "cli/resolve.h"

bool selection_read(const struct selection_options *options, const char *const *paths, size_t count,
		    struct selection *out, struct error *err)
{
	if (!profile_load_within(paths, count, options->span, &out->loaded, err) ||
	    !resolve_profile(&out->loaded, options->binaries.items, options->binaries.count, err))
		return false;
	out->threads = filter_threads(out->loaded, &options->filter) ?: out->loaded;
	out->profile = filter_frames(out->threads, &options->filter) ?: out->threads;
	return metric_select(out->threads, options->metric, &out->metric, err) ||
	       error_prefix(err, "%s%s", paths[0], count > 1 ? " and the others" : "");
}

bool selection_load(const struct selection_options *options, struct selection *out,
		    struct error *err)
{
	return selection_read(options, options->paths.items, options->paths.count, out, err) &&
	       selection_check(options, out, 1, err);
}

void selection_free(struct selection *selection)
{
	if (selection->profile != selection->threads)
		profile_free(selection->profile);
	if (selection->threads != selection->loaded)
		profile_free(selection->threads);
	profile_free(selection->loaded);
}
