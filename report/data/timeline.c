#include "report/data/timeline.h"

#include "common/cleanup.h"
#include "formats/profile/memory_chart.h"
#include "report/data/data.h"
#include "report/data/rows.h"
#include "report/episode_text.h"

struct timeline_view timeline_view_create(const struct report *report, size_t top)
{
	const struct profile *profile = report->selection->profile;
	struct timeline_view view = { report, lanes_find(profile), episodes_find(profile),
				      .top = top };
	view.processes = lifetimes_to_show(profile->timeline, &view.process_count);
	return view;
}

void timeline_view_free(struct timeline_view *view)
{
	lanes_free(&view->lanes);
	episodes_free(&view->episodes);
	free(view->processes);
}

static double seconds_at(const struct timeline_view *view, int64_t time_ns)
{
	return (double)(time_ns - view->lanes.profile->timeline->origin_ns) / SECOND_NS;
}

static json_t *text_or_null(const char *text)
{
	return *text ? json_string(text) : json_null();
}

static json_t *number_or_null(int64_t number)
{
	return number ? json_integer(number) : json_null();
}

static json_t *thread_at(const void *context, size_t index)
{
	const struct timeline_view *view = context;
	const struct lane *lane = &view->lanes.threads.items[index];
	return json_pack(
		"{so so so so sf sf sf sf sf}", "pid", number_or_null(lane->process.id), "tid",
		number_or_null(lane->thread.id), "process", text_or_null(lane->process.name),
		"thread", text_or_null(lane->thread.name), "start",
		seconds_at(view, lane->life.start_ns), "end", seconds_at(view, lane->life.end_ns),
		"running", lane->time_ns[ACTIVITY_RUNNING] / SECOND_NS, "runnable",
		lane->time_ns[ACTIVITY_RUNNABLE] / SECOND_NS, "blocked",
		lane->time_ns[ACTIVITY_BLOCKED] / SECOND_NS);
}

static json_t *process_at(const void *context, size_t index)
{
	const struct timeline_view *view = context;
	const struct lifetime *process = &view->processes[index];
	return json_pack("{sI ss ss sf sf}", "pid", (json_int_t)process->pid, "process",
			 process->program, "command", process->command, "start",
			 seconds_at(view, process->when.start_ns), "end",
			 seconds_at(view, process->when.end_ns));
}

static json_t *episode_json(const struct timeline_view *view, const struct episode *episode,
			    const struct sample *sample)
{
	const struct row *row = episode->line == NO_LINE
					? &(struct row){ .function = "", .file = "" }
					: &view->episodes.lines.rows.items[episode->line];
	AUTO_FREE char *between = stretch_text(view->report->selection, episode->when);
	bool is_wait = episode->kind == EPISODE_WAIT || episode->kind == EPISODE_STARVED;
	return json_pack(
		"{ss sf sf so so so so so so so ss}", "kind", episode_kind_name(episode->kind),
		"start", seconds_at(view, episode->when.start_ns), "end",
		seconds_at(view, episode->when.end_ns), "pid",
		number_or_null(sample_process(sample).id), "tid",
		number_or_null(sample_thread(sample).id), "thread",
		text_or_null(sample_thread(sample).name), "function", text_or_null(row->function),
		"file", text_or_null(row->file), "line", number_or_null(row->line), "state",
		text_or_null(is_wait ? sample_label(sample, "state") : ""), "between", between);
}

static json_t *episode_at(const void *context, size_t index)
{
	const struct timeline_view *view = context;
	const struct episode *episode = &view->episodes.list.items[index];
	return episode_json(view, episode, &view->lanes.profile->samples.items[episode->sample]);
}

enum { MEMORY_PARTS = 100 };

struct memory_list {
	const struct timeline_view *view;
	const struct memory_level *levels;
};

static json_t *memory_at(const void *context, size_t index)
{
	const struct memory_list *list = context;
	struct interval whole = list->view->lanes.profile->timeline->whole;
	int64_t part_ns = interval_length(whole) / MEMORY_PARTS,
		start_ns = whole.start_ns + (int64_t)index * part_ns;
	return json_pack("{sf sf sI sI}", "start", seconds_at(list->view, start_ns), "end",
			 seconds_at(list->view, start_ns + part_ns), "heap",
			 (json_int_t)list->levels[index].heap, "resident",
			 (json_int_t)list->levels[index].resident);
}

void timeline_print_data(const struct timeline_view *view, enum output_format format)
{
	const struct timeline *timeline = view->lanes.profile->timeline;
	FILE *out = view->report->terminal.out;
	AUTO_FREE struct memory_level *levels =
		profile_memory_levels(view->lanes.profile, MEMORY_PARTS);
	const struct data_list lists[] = {
		{ "episodes", MIN(view->episodes.list.count, view->top ?: SIZE_MAX), episode_at,
		  view },
		{ "threads", view->lanes.threads.count, thread_at, view },
		{ "processes", view->process_count, process_at, view },
		{ "memory", levels ? MEMORY_PARTS : 0, memory_at,
		  &(struct memory_list){ view, levels } },
	};
	if (format == OUTPUT_CSV) {
		struct episode any = { .when = timeline->whole, .line = NO_LINE };
		data_print_csv(episode_json(view, &any, &(struct sample){ 0 }), lists, 1, out);
		return;
	}
	json_t *header = json_pack("{sf sf sf sf so}", "duration",
				   (double)interval_length(timeline->whole) / SECOND_NS, "start",
				   seconds_at(view, timeline->whole.start_ns), "end",
				   seconds_at(view, timeline->whole.end_ns), "resolution",
				   (double)MAX(timeline->period_ns, timeline->step_ns) / SECOND_NS,
				   "warnings", warnings_as_json(view->report));
	data_print_json(header, lists, COUNT_OF(lists), out);
}
