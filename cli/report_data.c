/* The report for programs to read: JSON and CSV, with the same rows under the same keys. */
#include "cli/csv.h"
#include "cli/report.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

enum { PERCENT_DIGITS = 8, JSON_STYLE = JSON_ENSURE_ASCII | JSON_REAL_PRECISION(PERCENT_DIGITS) };

static json_t *row_as_json(const struct metric *metric, const struct row *row)
{
	double margin = metric_margin_percent(metric, row->total);
	json_t *object = json_object();
	json_object_set_new(object, "function", json_string(row->function));
	json_object_set_new(object, "file", *row->file ? json_string(row->file) : json_null());
	json_object_set_new(object, "line", row->line ? json_integer(row->line) : json_null());
	json_object_set_new(object, "total", json_integer(row->total));
	json_object_set_new(object, "self", json_integer(row->self));
	json_object_set_new(object, "total_percent", json_real(metric_percent(metric, row->total)));
	json_object_set_new(object, "self_percent", json_real(metric_percent(metric, row->self)));
	json_object_set_new(object, "margin_percent",
			    isnan(margin) ? json_null() : json_real(margin));
	return object;
}

static json_t *header_as_json(const struct report *report)
{
	json_t *warnings = json_array();
	for (size_t i = 0; i < report->profile->comments.count; i++) {
		const char *warning = comment_value(report->profile->comments.items[i], "warning");
		if (warning)
			json_array_append_new(warnings, json_string(warning));
	}
	const struct metric *metric = &report->metric;
	json_t *object = json_object();
	json_object_set_new(object, "metric", json_string(metric->name));
	json_object_set_new(object, "unit", json_string(metric->unit));
	json_object_set_new(object, "total", json_integer(metric->total));
	json_object_set_new(object, "samples",
			    metric->observations < 0 ? json_null()
						     : json_integer(metric->observations));
	json_object_set_new(object, "warnings", warnings);
	return object;
}

static void print_and_free(json_t *value, size_t flags, FILE *out)
{
	json_dumpf(value, out, JSON_STYLE | flags); /* A failure shows in ferror(out). */
	json_decref(value);
}

/* A row at a time: as one jansson tree, a large report would outweigh its profile. */
void report_print_json(const struct report *report, FILE *out)
{
	fputc('{', out);
	print_and_free(header_as_json(report), JSON_EMBED, out);
	fputs(", \"rows\": [", out);
	for (size_t i = 0; i < report->shown; i++) {
		fputs(i ? ",\n  " : "\n  ", out);
		print_and_free(row_as_json(&report->metric, &report->ranking.rows.items[i]), 0,
			       out);
	}
	fputs("\n]}\n", out);
}

static void print_csv_row(const struct metric *metric, const struct row *row, FILE *out)
{
	csv_print_text(row->function, out);
	fputc(',', out);
	csv_print_text(row->file, out);
	fputc(',', out);
	if (row->line)
		fprintf(out, "%" PRId64, row->line);
	fprintf(out, ",%" PRId64 ",%" PRId64 ",%.*g,%.*g,", row->total, row->self, PERCENT_DIGITS,
		metric_percent(metric, row->total), PERCENT_DIGITS,
		metric_percent(metric, row->self));
	double margin = metric_margin_percent(metric, row->total);
	if (!isnan(margin))
		fprintf(out, "%.*g", PERCENT_DIGITS, margin);
	fputc('\n', out);
}

void report_print_csv(const struct report *report, FILE *out)
{
	fputs("function,file,line,total,self,total_percent,self_percent,margin_percent\n", out);
	for (size_t i = 0; i < report->shown; i++)
		print_csv_row(&report->metric, &report->ranking.rows.items[i], out);
}
