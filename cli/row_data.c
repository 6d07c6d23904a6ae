#include "cli/row_data.h"

#include "cli/csv.h"
#include "common/cleanup.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

enum { PERCENT_DIGITS = 8, JSON_STYLE = JSON_ENSURE_ASCII | JSON_REAL_PRECISION(PERCENT_DIGITS) };

static void set_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, text && *text ? json_string(text) : json_null());
}

static void set_number(json_t *object, const char *key, int64_t number, bool is_known)
{
	json_object_set_new(object, key, is_known ? json_integer(number) : json_null());
}

static void set_percent(json_t *object, const char *key, double percent)
{
	json_object_set_new(object, key, isnan(percent) ? json_null() : json_real(percent));
}

static void set_kind(json_t *object, enum grouping grouping, const struct row *row)
{
	static const struct {
		const char *name, *id;
	} keys[] = {
		[GROUP_BY_LINE] = { "module", NULL },	   [GROUP_BY_FUNCTION] = { "module", NULL },
		[GROUP_BY_CLASS] = { "class", NULL },	   [GROUP_BY_MODULE] = { "module", NULL },
		[GROUP_BY_ADDRESS] = { "module", NULL },   [GROUP_BY_THREAD] = { "thread", "tid" },
		[GROUP_BY_PROCESS] = { "process", "pid" }, [GROUP_BY_STATE] = { "state", NULL },
	};
	if (keys[grouping].name)
		set_text(object, keys[grouping].name, row->name);
	if (keys[grouping].id)
		set_number(object, keys[grouping].id, row->id, row->id);
	AUTO_FREE char *address = row->offset ? xasprintf("0x%" PRIx64, row->offset) : NULL;
	if (grouping == GROUP_BY_LINE || grouping == GROUP_BY_ADDRESS)
		set_text(object, "address", address);
}

static json_t *row_as_json(const struct metric *metric, enum grouping grouping,
			   const struct row *row)
{
	json_t *object = json_object();
	set_text(object, "function", row->function);
	set_text(object, "file", row->file);
	set_number(object, "line", row->line, row->line);
	set_number(object, "total", row->total, true);
	set_number(object, "self", row->self, true);
	set_percent(object, "total_percent", metric_percent(metric, row->total));
	set_percent(object, "self_percent", metric_percent(metric, row->self));
	set_percent(object, "margin_percent", metric_row_margin(metric, row->total, row->squares));
	set_kind(object, grouping, row);
	if (metric->companion) {
		bool is_wall = *metric->name == 'w';
		set_number(object, "wall", is_wall ? row->total : row->beside, true);
		set_number(object, "cpu", is_wall ? row->beside : row->total, true);
	}
	return object;
}

static json_t *header_as_json(const struct scene *scene)
{
	json_t *warnings = json_array();
	ARRAY_FOREACH(comment, scene->selection->loaded->comments) {
		const char *warning = comment_value(*comment, "warning");
		if (warning)
			json_array_append_new(warnings, json_string(warning));
	}
	const struct metric *metric = &scene->selection->metric;
	json_t *object = json_object();
	json_object_set_new(object, "metric", json_string(metric->name));
	json_object_set_new(object, "unit", json_string(metric->unit));
	set_number(object, "total", metric->total, true);
	set_number(object, "samples", metric->observations, metric->observations >= 0);
	set_number(object, "idle_threads", (int64_t)scene->idle.count, true);
	set_number(object, "idle_total", scene->idle.total, true);
	json_object_set_new(object, "warnings", warnings);
	return object;
}

static void print_and_free(json_t *value, size_t flags, FILE *out)
{
	json_dumpf(value, out, JSON_STYLE | flags); /* A failure shows in ferror(out). */
	json_decref(value);
}

/* A row at a time: as one jansson tree, a large report would outweigh its profile. */
void rows_print_json(const struct scene *scene, const struct row_list *lists, size_t count)
{
	FILE *out = scene->terminal.out;
	fputc('{', out);
	print_and_free(header_as_json(scene), JSON_EMBED, out);
	for (const struct row_list *list = lists; list < lists + count; list++) {
		fprintf(out, ", \"%s\": [", list->key);
		for (size_t i = 0; i < list->count; i++) {
			fputs(i ? ",\n  " : "\n  ", out);
			print_and_free(row_as_json(&scene->selection->metric, list->grouping,
						   &list->rows[i]),
				       0, out);
		}
		fputs("\n]", out);
	}
	fputs("}\n", out);
}

enum csv_part { CSV_KEYS, CSV_VALUES };

static void print_csv_line(json_t *object, enum csv_part part, const char *first_cell, FILE *out)
{
	const char *separator = first_cell ? "," : "";
	fputs(first_cell ?: "", out);
	for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
		json_t *value = json_object_iter_value(at);
		fputs(separator, out);
		separator = ",";
		if (part == CSV_KEYS)
			fputs(json_object_iter_key(at), out);
		else if (json_is_string(value))
			csv_print_text(json_string_value(value), out);
		else if (!json_is_null(value))
			json_dumpf(value, out, JSON_STYLE | JSON_ENCODE_ANY);
	}
	fputc('\n', out);
	json_decref(object);
}

void rows_print_csv(const struct scene *scene, const struct row_list *lists, size_t count)
{
	const struct metric *metric = &scene->selection->metric;
	FILE *out = scene->terminal.out;
	print_csv_line(row_as_json(metric, lists->grouping, &(struct row){ 0 }), CSV_KEYS,
		       count > 1 ? "list" : NULL, out);
	for (const struct row_list *list = lists; list < lists + count; list++)
		for (size_t i = 0; i < list->count; i++)
			print_csv_line(row_as_json(metric, list->grouping, &list->rows[i]),
				       CSV_VALUES, count > 1 ? list->key : NULL, out);
}
