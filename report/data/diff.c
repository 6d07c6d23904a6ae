/* A diff for programs to read: JSON and CSV, with the same rows under the same keys. */
#include "common/cleanup.h"
#include "common/text.h"
#include "report/data/data.h"
#include "report/diff_view.h"

#include <math.h>

static json_t *text_or_null(const char *text)
{
	return *text ? json_string(text) : json_null();
}

static json_t *line_or_null(int64_t line)
{
	return line ? json_integer(line) : json_null();
}

static json_t *margin_of(const struct diff_row *row)
{
	return row->margin < (double)INT64_MAX ? json_integer((json_int_t)row->margin)
					       : json_null();
}

static void add_calls(json_t *object, const struct diff *diff, const struct diff_row *row)
{
	if (!diff->has_calls)
		return;
	json_object_set_new(object, "old_calls", json_integer(row->old_calls));
	json_object_set_new(object, "new_calls", json_integer(row->new_calls));
}

static json_t *per_call(const struct diff_run *run, int64_t value, int64_t calls)
{
	double each = metric_per_call(&run->metric, value, calls);
	return isnan(each) ? json_null() : json_real(each);
}

static json_t *row_as_json(const struct diff *diff, const struct diff_row *row)
{
	json_t *object = json_object();
	json_object_set_new(object, "function", json_string(row->function));
	json_object_set_new(object, "file", text_or_null(row->file));
	json_object_set_new(object, "old_line", line_or_null(row->old_line));
	json_object_set_new(object, "new_line", line_or_null(row->new_line));
	json_object_set_new(object, "old", json_integer(row->old));
	json_object_set_new(object, "new", json_integer(row->new));
	json_object_set_new(object, "delta", json_integer(row->delta));
	json_object_set_new(object, "significant", json_boolean(row->significant));
	json_object_set_new(object, "margin", margin_of(row));
	json_object_set_new(object, "old_self", json_integer(row->old_self));
	json_object_set_new(object, "new_self", json_integer(row->new_self));
	json_object_set_new(object, "pairing", json_string(diff_pairing_name(row->pairing)));
	json_object_set_new(object, "old_function", json_string(row->old_function));
	json_object_set_new(object, "old_file", text_or_null(row->old_file));
	add_calls(object, diff, row);
	if (diff->has_calls) {
		json_object_set_new(object, "old_per_call",
				    per_call(diff->old.runs, row->old, row->old_calls));
		json_object_set_new(object, "new_per_call",
				    per_call(diff->new.runs, row->new, row->new_calls));
	}
	return object;
}

static json_t *header_as_json(const struct diff *diff)
{
	json_t *warnings = json_array();
	for (size_t i = 0; i < diff->warnings.count; i++) {
		AUTO_FREE char *warning = text_as_utf8(diff->warnings.items[i]);
		json_array_append_new(warnings, json_string(warning));
	}
	json_t *object = json_object();
	json_object_set_new(object, "metric", json_string(diff->metric));
	json_object_set_new(object, "unit", json_string(diff->unit));
	json_object_set_new(object, "old_total", json_integer(diff->old_total));
	json_object_set_new(object, "new_total", json_integer(diff->new_total));
	json_object_set_new(object, "old_runs", json_integer(diff->old.run_count));
	json_object_set_new(object, "new_runs", json_integer(diff->new.run_count));
	json_object_set_new(object, "old_scale", json_real(side_scale(diff->old)));
	add_calls(object, diff, &diff->whole);
	json_object_set_new(object, "delta", json_integer(diff->whole.delta));
	json_object_set_new(object, "significant", json_boolean(diff->whole.significant));
	json_object_set_new(object, "margin", margin_of(&diff->whole));
	json_object_set_new(object, "note", json_string(diff_noise_note(diff)));
	json_object_set_new(object, "warnings", warnings);
	return object;
}

static json_t *row_at(const void *diff, size_t index)
{
	return row_as_json(diff, &((const struct diff *)diff)->rows.items[index]);
}

static struct data_list list_of(const struct diff_view *view)
{
	return (struct data_list){ "rows", MIN(view->top, view->diff->rows.count), row_at,
				   view->diff };
}

void diff_print_json(const struct diff_view *view)
{
	struct data_list list = list_of(view);
	data_print_json(header_as_json(view->diff), &list, 1, view->new->terminal.out);
}

void diff_print_csv(const struct diff_view *view)
{
	struct diff_row blank = { .function = "", .file = "", .old_function = "", .old_file = "" };
	struct data_list list = list_of(view);
	data_print_csv(row_as_json(view->diff, &blank), &list, 1, view->new->terminal.out);
}
