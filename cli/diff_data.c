/* A diff for programs to read: JSON and CSV, with the same rows under the same keys. */
#include "cli/csv.h"
#include "cli/diff.h"
#include "common/cleanup.h"
#include "common/text.h"

#include <jansson.h>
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

static json_t *row_as_json(const struct diff_row *row)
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
	json_object_set_new(object, "delta", json_integer(diff->whole.delta));
	json_object_set_new(object, "significant", json_boolean(diff->whole.significant));
	json_object_set_new(object, "margin", margin_of(&diff->whole));
	json_object_set_new(object, "note", json_string(diff_noise_note(diff)));
	json_object_set_new(object, "warnings", warnings);
	return object;
}

static void print_and_free(json_t *value, size_t flags, FILE *out)
{
	json_dumpf(value, out, JSON_ENSURE_ASCII | flags);
	json_decref(value);
}

void diff_print_json(const struct diff_view *view)
{
	FILE *out = view->new->terminal.out;
	fputc('{', out);
	print_and_free(header_as_json(view->diff), JSON_EMBED, out);
	fputs(", \"rows\": [", out);
	for (size_t i = 0; i < MIN(view->top, view->diff->rows.count); i++) {
		fputs(i ? ",\n  " : "\n  ", out);
		print_and_free(row_as_json(&view->diff->rows.items[i]), 0, out);
	}
	fputs("\n]}\n", out);
}

static void print_csv_row(const struct diff_row *row, bool as_heading, FILE *out)
{
	json_t *object = row_as_json(row), *value;
	const char *key, *separator = "";
	json_object_foreach(object, key, value)
	{
		fputs(separator, out);
		separator = ",";
		if (as_heading || json_is_string(value))
			csv_print_text(as_heading ? key : json_string_value(value), out);
		else if (!json_is_null(value))
			json_dumpf(value, out, JSON_ENCODE_ANY);
	}
	fputc('\n', out);
	json_decref(object);
}

void diff_print_csv(const struct diff_view *view)
{
	FILE *out = view->new->terminal.out;
	print_csv_row(
		&(struct diff_row){
			.function = "", .file = "", .old_function = "", .old_file = "" },
		true, out);
	for (size_t i = 0; i < MIN(view->top, view->diff->rows.count); i++)
		print_csv_row(&view->diff->rows.items[i], false, out);
}
