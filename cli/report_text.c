#include "analysis/coverage.h"
#include "cli/quantity.h"
#include "cli/report.h"
#include "common/cleanup.h"
#include "common/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
	COMMAND_LENGTH = 200,
	VALUE_COLUMN = 11,
	NAME_COLUMN_LIMIT = 40, /* A longer name pushes only its own row's place to the right. */
	FEW_SAMPLES = 100,	/* Below this, margins reach ten points. */
};

static void print_command(const struct profile *profile, FILE *out)
{
	const char *command = profile_comment(profile, "command");
	if (!command)
		return;
	size_t length = strnlen(command, COMMAND_LENGTH), others = 0;
	while ((command[length] & 0xc0) == 0x80) /* Not within a character. */
		length--;
	AUTO_FREE char *start = xstrndup(command, length);
	AUTO_FREE char *shown = text_for_terminal(start);
	fprintf(out, "Command:  %s%s", shown, command[length] ? "..." : "");

	for (size_t i = 0; i < profile->comments.count; i++) {
		const char *other = comment_value(profile->comments.items[i], "command");
		others += other && other != command;
	}
	if (others)
		fprintf(out, " (and %zu more)", others);
	fputc('\n', out);
}

static void print_totals(const struct report *report, FILE *out)
{
	const struct metric *metric = &report->metric;
	if (report->profile->duration_ns)
		fprintf(out, "Duration: %s\n",
			quantity_of(report->profile->duration_ns, "nanoseconds").text);
	AUTO_FREE char *name = text_for_terminal(metric->name);
	fprintf(out, "Total:    %s %s", quantity_of(metric->total, metric->unit).text, name);
	if (metric->observations >= 0 && strcmp(metric->name, "samples") != 0)
		fprintf(out, ", from %s sample%s", quantity_of(metric->observations, "count").text,
			metric->observations == 1 ? "" : "s");
	fputc('\n', out);
}

static void print_coverage(const struct report *report, FILE *out)
{
	struct coverage coverage = coverage_compute(report->profile, &report->metric);
	if (!isnan(coverage.named_frames_percent)) {
		fputs("Stacks:   ", out);
		if (!isnan(coverage.whole_stacks_percent))
			fprintf(out, "%s whole, ",
				quantity_percent(coverage.whole_stacks_percent).text);
		fprintf(out, "%s of frames named\n",
			quantity_percent(coverage.named_frames_percent).text);
	}

	const struct {
		int64_t value;
		const char *cause;
	} gaps[] = {
		{ coverage.lost, "in samples that were dropped" },
		{ coverage.without_stack, "blocked, with a stack that could not be read" },
		{ coverage.not_sampled, "on the clocks, but in no sample" },
	};
	for (size_t i = 0; i < COUNT_OF(gaps); i++)
		if (gaps[i].value)
			fprintf(out, "Missing:  %s (%s) %s\n",
				quantity_of(gaps[i].value, report->metric.unit).text,
				quantity_percent(metric_percent(&report->metric, gaps[i].value))
					.text,
				gaps[i].cause);
}

static void print_warnings(const struct report *report, FILE *out)
{
	const struct profile *profile = report->profile;
	for (size_t i = 0; i < profile->comments.count; i++) {
		const char *warning = comment_value(profile->comments.items[i], "warning");
		if (warning) {
			AUTO_FREE char *shown = text_for_terminal(warning);
			fprintf(out, "Warning:  %s\n", shown);
		}
	}
	if (report->metric.observations >= 0 && report->metric.observations < FEW_SAMPLES)
		fputs("Hint:     few samples make rough shares; record a longer run, or merge "
		      "several\n",
		      out);
}

static int character_count(const char *text)
{
	int count = 0;
	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

static int name_column_width(const struct report *report)
{
	int width = strlen("function");
	for (size_t i = 0; i < report->shown; i++) {
		AUTO_FREE char *name = text_for_terminal(report->ranking.rows.items[i].function);
		width = MAX(width, MIN(character_count(name), NAME_COLUMN_LIMIT));
	}
	return width;
}

static void print_row(const struct metric *metric, const struct row *row, int name_width, FILE *out)
{
	double margin = metric_margin_percent(metric, row->total);
	AUTO_FREE char *margin_text = isnan(margin) ? xstrdup("-") : xasprintf("+-%.1f", margin);
	AUTO_FREE char *name = text_for_terminal(row->function);
	fprintf(out, "%6s %6s %6s %*s  %s",
		quantity_percent(metric_percent(metric, row->total)).text, margin_text,
		row->self ? quantity_percent(metric_percent(metric, row->self)).text : "-",
		VALUE_COLUMN, quantity_of(row->total, metric->unit).text, name);
	if (*row->file) {
		AUTO_FREE char *file = text_for_terminal(text_base_name(row->file));
		fprintf(out, "%*s  %s", MAX(name_width - character_count(name), 0), "", file);
		if (row->line)
			fprintf(out, ":%" PRId64, row->line);
	}
	fputc('\n', out);
}

static void print_table(const struct report *report, FILE *out)
{
	int name_width = name_column_width(report);
	AUTO_FREE char *metric_name = text_for_terminal(report->metric.name);
	const char *heading = strlen(metric_name) <= VALUE_COLUMN ? metric_name : "value";
	fprintf(out, "\n%6s %6s %6s %*s  %-*s  %s\n", "total", "margin", "self", VALUE_COLUMN,
		heading, name_width, "function", "source");
	for (size_t i = 0; i < report->shown; i++)
		print_row(&report->metric, &report->ranking.rows.items[i], name_width, out);
	size_t hidden = report->ranking.rows.count - report->shown;
	if (hidden)
		fprintf(out, "(%s more; 'sleepy report --top 0' shows all)\n",
			quantity_of(hidden, "count").text);
}

void report_print_text(const struct report *report, FILE *out)
{
	print_command(report->profile, out);
	print_totals(report, out);
	print_coverage(report, out);
	print_warnings(report, out);
	if (report->shown)
		print_table(report, out);
	else
		fputs("\nThe profile holds no stacks for this metric.\n", out);
}
