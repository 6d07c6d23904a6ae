#include "report/report.h"

#include "common/cleanup.h"
#include "common/text.h"
#include "formats/profile/tracks.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void set_idle_threads_aside(struct report *report)
{
	const struct selection *selection = report->selection;
	struct idle_threads idle = idle_threads_find(selection->threads, &selection->metric);
	AUTO(profile_release) struct profile *working = NULL;
	AUTO(profile_release) struct profile *filtered = NULL;
	if (idle.count)
		working = idle_threads_remove(&idle, selection->threads);
	if (idle.count && selection->profile != selection->threads)
		filtered = idle_threads_remove(&idle, selection->profile);

	/* A filter that matches only in idle threads asks for them. */
	struct metric metric;
	struct error unused;
	if (!working || (filtered && !filtered->samples.count) ||
	    !metric_select(working, selection->metric.name, &metric, &unused)) {
		idle_threads_free(&idle);
		return;
	}
	report->idle = idle;
	report->metric = metric;
	report->profile = filtered ?: working;
	report->working = TAKE(working);
	report->working_filtered = TAKE(filtered);
}

struct report report_create(const struct selection_options *options,
			    const struct selection *selection, enum idle_policy policy, FILE *out)
{
	struct report report = {
		.selection = selection,
		.terminal = terminal_of(out),
		.sources = sources_create(selection->loaded, &options->source_search),
		.profile = selection->profile,
		.metric = selection->metric,
	};
	const struct filter *filter = &options->filter;
	if (policy == SET_IDLE_THREADS_ASIDE && !filter->threads.count && !filter->states.count &&
	    !filter->labels.count)
		set_idle_threads_aside(&report);
	return report;
}

void report_keep_idle_threads(struct report *report)
{
	report->profile = report->selection->profile;
	report->metric = report->selection->metric;
	idle_threads_free(&report->idle);
	report->idle = (struct idle_threads){ 0 };
}

void report_free(struct report *report)
{
	sources_free(report->sources);
	idle_threads_free(&report->idle);
	profile_free(report->working);
	profile_free(report->working_filtered);
}

static bool has_threads_side_by_side(const struct profile *profile)
{
	size_t count;
	free(profile_tracks(profile, &count));
	return count > 1 && profile->timeline;
}

/* Threads that ran side by side add up to more, and what one saves need not shorten the run. */
static bool is_of_run_time(const struct report *report)
{
	if (strcmp(report->metric.name, METRIC_ELAPSED) == 0)
		return true;
	if (report->selection->recorded || has_threads_side_by_side(report->selection->loaded))
		return false;
	double total_ns =
		(double)report->metric.total * (double)unit_nanoseconds(report->metric.unit);
	double duration_ns = (double)report->profile->duration_ns;
	return total_ns > 0 && (duration_ns == 0 || fabs(total_ns / duration_ns - 1) < 0.1);
}

bool report_can_speak_of_gain(const struct report *report)
{
	const struct metric *metric = &report->metric;
	return is_of_run_time(report) ||
	       (!unit_nanoseconds(metric->unit) && strcmp(metric->name, "samples") != 0);
}

double report_speed_up(const struct report *report, int64_t value)
{
	double percent = metric_percent(&report->metric, value);
	return is_of_run_time(report) && percent < TRUNK_PERCENT ? 100 / (100 - percent) : NAN;
}

char *row_position(const struct row *row)
{
	const char *file = text_base_name(row->file), *module = text_base_name(row->name);
	if (row->line)
		return xasprintf("%s:%" PRId64, *file ? file : "?", row->line);
	if (!row->offset)
		return xstrdup(*file ? file : module);
	char *position = xasprintf("%s%s0x%" PRIx64, module, *module ? "+" : "", row->offset);
	if (row->function && text_ends_with(row->function, position))
		*position = '\0'; /* The name says it already. */
	return position;
}
