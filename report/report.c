#include "report/report.h"

#include "common/cleanup.h"

#include <math.h>

static void set_idle_threads_aside(struct scene *scene)
{
	const struct selection *selection = scene->selection;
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
	scene->idle = idle;
	scene->metric = metric;
	scene->profile = filtered ?: working;
	scene->working = TAKE(working);
	scene->working_filtered = TAKE(filtered);
}

struct scene scene_create(const struct selection_options *options,
			  const struct selection *selection, enum idle_policy policy, FILE *out)
{
	struct scene scene = {
		.selection = selection,
		.terminal = terminal_of(out),
		.sources = sources_create(selection->loaded, &options->source_search),
		.profile = selection->profile,
		.metric = selection->metric,
	};
	if (policy == SET_IDLE_THREADS_ASIDE && !options->filter.threads.count)
		set_idle_threads_aside(&scene);
	return scene;
}

void scene_keep_idle_threads(struct scene *scene)
{
	scene->profile = scene->selection->profile;
	scene->metric = scene->selection->metric;
	idle_threads_free(&scene->idle);
	scene->idle = (struct idle_threads){ 0 };
}

void scene_free(struct scene *scene)
{
	sources_free(scene->sources);
	idle_threads_free(&scene->idle);
	profile_free(scene->working);
	profile_free(scene->working_filtered);
}

/* Threads that ran side by side add up to more, and what one saves need not shorten the run. */
static bool is_elapsed_time(const struct scene *scene)
{
	double total_ns =
		(double)scene->metric.total * (double)unit_nanoseconds(scene->metric.unit);
	double duration_ns = (double)scene->profile->duration_ns;
	return total_ns > 0 && (duration_ns == 0 || fabs(total_ns / duration_ns - 1) < 0.1);
}

double scene_speed_up(const struct scene *scene, int64_t value)
{
	double percent = metric_percent(&scene->metric, value);
	return is_elapsed_time(scene) && percent < TRUNK_PERCENT ? 100 / (100 - percent) : NAN;
}

void scene_print_nothing(const struct scene *scene)
{
	const struct selection *selection = scene->selection;
	terminal_note(&scene->terminal, NULL, "%s",
		      selection->profile == selection->loaded
			      ? "The profile holds no stacks for this metric."
			      : "The filters leave no stacks for this metric.");
}
