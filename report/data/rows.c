#include "report/data/rows.h"

#include "common/cleanup.h"
#include "formats/profile/heap.h"
#include "report/data/data.h"

#include <inttypes.h>
#include <math.h>

static void set_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, text && *text ? json_string(text) : json_null());
}

static void set_number(json_t *object, const char *key, int64_t number, bool is_known)
{
	json_object_set_new(object, key, is_known ? json_integer(number) : json_null());
}

static void set_real(json_t *object, const char *key, double number)
{
	json_object_set_new(object, key, isnan(number) ? json_null() : json_real(number));
}

static void set_kind(json_t *object, const struct row_list *list, const struct row *row)
{
	static const struct {
		const char *name, *id;
	} keys[] = {
		[GROUP_BY_LINE] = { "module", NULL },	   [GROUP_BY_FUNCTION] = { "module", NULL },
		[GROUP_BY_CLASS] = { "class", NULL },	   [GROUP_BY_MODULE] = { "module", NULL },
		[GROUP_BY_ADDRESS] = { "module", NULL },   [GROUP_BY_THREAD] = { "thread", "tid" },
		[GROUP_BY_PROCESS] = { "process", "pid" }, [GROUP_BY_STATE] = { "state", NULL },
		[GROUP_BY_PROGRAM] = { "program", NULL },  [GROUP_BY_COMMAND] = { "command", NULL },
	};
	enum grouping grouping = list->grouping;
	if (grouping == GROUP_BY_LABEL) {
		set_text(object, list->kind, row->name);
		return;
	}
	if (keys[grouping].name)
		set_text(object, keys[grouping].name, row->name);
	if (keys[grouping].id)
		set_number(object, keys[grouping].id, row->id, row->id);
	AUTO_FREE char *address = row->offset ? xasprintf("0x%" PRIx64, row->offset) : NULL;
	if (grouping == GROUP_BY_LINE || grouping == GROUP_BY_ADDRESS)
		set_text(object, "address", address);
}

static json_t *row_as_json(const struct metric *metric, const struct row_list *list,
			   const struct row *row)
{
	json_t *object = json_object();
	set_text(object, "function", row->function);
	set_text(object, "file", row->file);
	set_number(object, "line", row->line, row->line);
	set_number(object, "total", row->total, true);
	set_number(object, "self", row->self, true);
	set_real(object, "total_percent", metric_percent(metric, row->total));
	set_real(object, "self_percent", metric_percent(metric, row->self));
	set_real(object, "margin_percent", metric_row_margin(metric, row->total, row->squares));
	set_kind(object, list, row);
	if (metric->has_calls) {
		int64_t calls = call_count_shown(row->calls);
		set_number(object, "calls", calls, calls);
		set_real(object, "per_call", metric_per_call(metric, row->total, calls));
	}
	if (metric->companion) {
		bool is_wall = metric_holds_waits(metric->name);
		set_number(object, is_wall ? metric->name : "wall",
			   is_wall ? row->total : row->beside, true);
		set_number(object, "cpu", is_wall ? row->beside : row->total, true);
		if (is_wall)
			set_number(object, "runnable", row->runnable, true);
	}
	return object;
}

json_t *warnings_as_json(const struct report *report)
{
	json_t *warnings = json_array();
	ARRAY_FOREACH(comment, report->selection->loaded->comments) {
		const char *warning = comment_value(*comment, "warning");
		if (warning)
			json_array_append_new(warnings, json_string(warning));
	}
	return warnings;
}

static json_t *header_as_json(const struct report *report)
{
	const struct metric *metric = &report->selection->metric;
	json_t *object = json_object();
	json_object_set_new(object, "metric", json_string(metric->name));
	json_object_set_new(object, "unit", json_string(metric->unit));
	set_number(object, "total", metric->total, true);
	set_number(object, "samples", metric->observations, metric->observations >= 0);
	if (metric->has_calls)
		set_number(object, "calls", metric->calls_total, true);
	int64_t resident = profile_peak_resident(report->selection->loaded);
	if (resident)
		set_number(object, "peak_resident", resident, true);
	set_number(object, "idle_threads", (int64_t)report->idle.count, true);
	set_number(object, "idle_total", report->idle.total, true);
	json_object_set_new(object, "warnings", warnings_as_json(report));
	return object;
}

struct source {
	const struct metric *metric;
	const struct row_list *list;
};

static json_t *row_at(const void *context, size_t index)
{
	const struct source *source = context;
	return row_as_json(source->metric, source->list, &source->list->rows[index]);
}

void rows_print_data(const struct report *report, enum output_format format,
		     const struct row_list *lists, size_t count)
{
	const struct metric *metric = &report->selection->metric;
	AUTO_FREE struct source *sources = xcalloc(count, sizeof *sources);
	AUTO_FREE struct data_list *data = xcalloc(count, sizeof *data);
	for (size_t i = 0; i < count; i++) {
		sources[i] = (struct source){ metric, &lists[i] };
		data[i] = (struct data_list){ lists[i].key, lists[i].count, row_at, &sources[i] };
	}
	if (format == OUTPUT_JSON)
		data_print_json(header_as_json(report), data, count, report->terminal.out);
	else
		data_print_csv(row_as_json(metric, lists, &(struct row){ 0 }), data, count,
			       report->terminal.out);
}
