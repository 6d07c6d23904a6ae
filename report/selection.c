#include "report/selection.h"

#include "report/resolve/resolve.h"

#include <time.h>

bool selection_read(const struct selection_options *options, const char *const *paths, size_t count,
		    struct selection *out, struct error *err)
{
	if (!profile_load(paths, count, &options->files, &out->loaded, &out->provenance, err) ||
	    !resolve_profile(&out->loaded, options->binaries.items, options->binaries.count, err))
		return false;
	out->stretch = options->files.stretch.text;
	out->threads = filter_by_labels(out->loaded, &options->filter) ?: out->loaded;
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

bool selection_check_timeline(const struct selection *selection, const char *needer,
			      struct error *err)
{
	return provenance_check_timeline(&selection->provenance, selection->loaded, needer, err);
}

void selection_free(struct selection *selection)
{
	if (selection->profile != selection->threads)
		profile_free(selection->profile);
	if (selection->threads != selection->loaded)
		profile_free(selection->threads);
	profile_free(selection->loaded);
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
