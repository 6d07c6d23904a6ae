#include "report/data/waits.h"

#include "analysis/sites.h"
#include "analysis/waits/deadlocks.h"
#include "common/cleanup.h"
#include "report/data/data.h"

#include <math.h>

enum { MOST_CAUSES = 50 };

struct source {
	const struct report *report;
	const struct wait_table *table;
	enum output_format format;
};

static json_t *text_or_null(const char *text)
{
	return text && *text ? json_string(text) : json_null();
}

/* `prefix` starts each key. */
static void set_line(json_t *object, const char *prefix, const struct row *row)
{
	const char *const names[] = { "function", "file", "line", "total" };
	json_t *values[] = { text_or_null(row->function), text_or_null(row->file),
			     row->line ? json_integer(row->line) : json_null(),
			     json_integer(row->total) };
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		AUTO_FREE char *key = xasprintf("%s%s", prefix, names[i]);
		json_object_set_new(object, key, values[i]);
	}
}

/* No chain is folded, as a program may look for any line. CSV has room for the first alone. */
static void set_causes(json_t *object, const struct source *source, const struct wait_row *row)
{
	const struct report *report = source->report;
	AUTO(profile_release) struct profile *causes = wait_row_causes(report->profile, row, false);
	AUTO(ranking_free)
	struct ranking lines = sites_compute(causes, &report->metric, ORDER_BY_SELF);
	ranking_finish(&lines, ORDER_BY_TOTAL);
	if (source->format == OUTPUT_CSV) {
		set_line(object, "cause_",
			 lines.rows.count ? lines.rows.items : &(struct row){ 0 });
		return;
	}
	json_t *list = json_array();
	for (size_t i = 0; i < MIN(lines.rows.count, MOST_CAUSES); i++) {
		json_t *cause = json_object();
		set_line(cause, "", &lines.rows.items[i]);
		json_object_set_new(cause, "self", json_integer(lines.rows.items[i].self));
		json_array_append_new(list, cause);
	}
	json_object_set_new(object, "causes", list);
}

static json_t *row_as_json(const struct source *source, const struct wait_row *row)
{
	const struct metric *metric = &source->report->metric;
	double margin = metric_row_margin(metric, row->place.total, row->place.squares);
	json_t *object = json_pack("{so so}", "kind", text_or_null(row->kind), "object",
				   text_or_null(row->object));
	set_line(object, "", &row->place);
	json_object_update_new(
		object, json_pack("{sf so sb sI sI}", "total_percent",
				  metric_percent(metric, row->place.total), "margin_percent",
				  isnan(margin) ? json_null() : json_real(margin), "for_work",
				  row->is_for_work, "unknown", (json_int_t)row->unknown, "inferred",
				  (json_int_t)row->inferred));
	set_causes(object, source, row);
	return object;
}

static json_t *row_at(const void *context, size_t index)
{
	const struct source *source = context;
	return row_as_json(source, &source->table->rows.items[index]);
}

void waits_print_data(const struct report *report, const struct wait_table *table, size_t count,
		      enum output_format format)
{
	struct source source = { report, table, format };
	struct data_list list = { "rows", count, row_at, &source };
	if (format == OUTPUT_CSV) {
		data_print_csv(row_as_json(&source, &(struct wait_row){ 0 }), &list, 1,
			       report->terminal.out);
		return;
	}
	json_t *deadlocks = json_array();
	ARRAY_FOREACH(comment, report->selection->loaded->comments)
		if (comment_value(*comment, COMMENT_DEADLOCK))
			json_array_append_new(
				deadlocks, json_string(comment_value(*comment, COMMENT_DEADLOCK)));
	data_print_json(json_pack("{ss sI so so}", "unit", report->metric.unit, "total",
				  (json_int_t)report->metric.total, "deadlocks", deadlocks,
				  "warnings", warnings_as_json(report)),
			&list, 1, report->terminal.out);
}
