/* The columns that source and instructions share. */
#include "common/cleanup.h"
#include "common/text.h"
#include "report/terminal/quantity.h"
#include "report/text/annotate.h"
#include "report/text/row_numbers.h"

#include <string.h>

enum { VALUE_COLUMN = 9, SHORT_FUNCTION = 80, HOT_PERCENT = 5 };

static void print_state(const struct report *report, const char *recorded)
{
	const struct source_file *file = sources_find(report->sources, recorded);
	const char *warning = source_state_warning(file->state);
	if (file->state == SOURCE_MISSING)
		terminal_note(&report->terminal, "Hint:",
			      "the source was not found; --source-dir DIR says where to look");
	else if (warning)
		terminal_note(&report->terminal, "Warning:", "%s %s%s", file->path, warning,
			      file->state == SOURCE_CHANGED ? "; lines have their old numbers, and "
							      "text only where it was found again"
							    : "");
}

void annotate_heading(const struct annotate_view *view, const struct annotated_function *function)
{
	const struct terminal *terminal = &view->report->terminal;
	const struct metric *metric = &view->report->metric;
	terminal_note(terminal, "Function:", "%s", function->name);
	if (*function->file)
		terminal_note(terminal, "Source:", "%s",
			      sources_find(view->report->sources, function->file)->path
				      ?: function->file);
	terminal_note(terminal, "Total:", "%s of %s %s (%s), %s without callees",
		      quantity_of(function->cost.total, metric->unit).text,
		      quantity_of(metric->total, metric->unit).text, metric->name,
		      quantity_percent(metric_percent(metric, function->cost.total)).text,
		      quantity_of(function->cost.self, metric->unit).text);
	AUTO_FREE char *calls =
		describe_calls(metric, function->cost.total, function->cost.calls.entered);
	if (function->cost.calls.entered)
		terminal_note(terminal, "Counted:", "%s", calls);
	if (*function->file)
		print_state(view->report, function->file);
}

static void print_columns(const struct terminal *terminal, const char *numbers,
			  enum style number_style, const char *margin, const char *text,
			  enum style style)
{
	int room = terminal->width;
	room -= terminal_print(terminal, numbers, number_style, room, CUT_END);
	room -= terminal_print(terminal, margin, STYLE_DIM, room, CUT_END);
	terminal_print(terminal, text, style, room, CUT_END);
	fputc('\n', terminal->out);
}

struct numbers {
	const char *total, *self, *value, *calls, *per_call;
};

static char *numbers_text(const struct metric *metric, struct numbers numbers)
{
	int calls = calls_columns(metric),
	    per_call = calls && !metric_is_calls(metric) ? VALUE_COLUMN : 0;
	return xasprintf("%6s %6s %*s%*s%*s  ", numbers.total, numbers.self, VALUE_COLUMN,
			 numbers.value, calls ? calls + 1 : 0, calls ? numbers.calls : "", per_call,
			 per_call ? numbers.per_call : "");
}

void annotate_column_titles(const struct annotate_view *view, const char *rest)
{
	const struct metric *metric = &view->report->metric;
	const char *value = strlen(metric->name) <= VALUE_COLUMN ? amount_title(metric) : "value";
	AUTO_FREE char *titles = numbers_text(
		metric, (struct numbers){ "total", "self", value, "calls", "per call" });
	fputc('\n', view->report->terminal.out);
	print_columns(&view->report->terminal, titles, STYLE_DIM, "", rest, STYLE_DIM);
}

void annotate_row(const struct annotate_view *view, struct cost cost, const char *margin,
		  const char *text, enum style style)
{
	const struct metric *metric = &view->report->metric;
	double percent = metric_percent(metric, cost.total);
	int64_t calls = call_count_shown(cost.calls);
	AUTO_FREE char *numbers = numbers_text(
		metric,
		(struct numbers){
			cost.total ? quantity_percent(percent).text : "",
			cost.self ? quantity_percent(metric_percent(metric, cost.self)).text : "",
			cost.total ? quantity_of(cost.total, metric->unit).text : "",
			calls ? quantity_of(calls, "count").text : "",
			calls ? quantity_per_call(metric, cost.total, calls).text : "",
		});
	AUTO_FREE char *shown = text_without_tabs(text);
	bool is_hot = percent >= HOT_PERCENT;
	print_columns(&view->report->terminal, numbers, is_hot ? STYLE_BAR : STYLE_PLAIN, margin,
		      shown, is_hot ? STYLE_BOLD : style);
}

void annotate_gap(const struct annotate_view *view)
{
	annotate_row(view, (struct cost){ 0 }, "  ...", "", STYLE_PLAIN);
}

size_t annotate_context(const struct annotate_view *view, size_t rows)
{
	return view->has_context || rows > SHORT_FUNCTION ? view->context : SHORT_FUNCTION;
}
