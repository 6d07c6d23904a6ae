#include "analysis/calls.h"

#include "cli/read_command.h"
#include "common/cleanup.h"
#include "report/data/rows.h"
#include "report/terminal/quantity.h"
#include "report/text/header.h"
#include "report/text/rows.h"

enum { TEXT_ROWS = 15 };

struct request {
	enum output_format format;
	size_t top; /* 0 if not given. */
};

static bool apply_option(void *context, int option, const char *value, struct error *err)
{
	struct request *request = context;
	return option == 'f' ? option_format(value, &request->format, err)
			     : option_limit("--top", value, &request->top, err);
}

static struct row_list list_of(const char *key, enum grouping grouping,
			       const struct ranking *ranking, size_t top)
{
	return (struct row_list){ key, grouping, ranking->rows.items, MIN(ranking->rows.count, top),
				  NULL };
}

static void print_section(const struct report *report, const char *title, enum grouping grouping,
			  const struct ranking *ranking, size_t top)
{
	const struct terminal *terminal = &report->terminal;
	struct row_list list = list_of(NULL, grouping, ranking, top);
	size_t count = ranking->rows.count, shown = list.count;
	const char *none = report->metric.has_calls ? " none was counted" : " none was sampled";
	AUTO_FREE char *line = xasprintf("%s%s", title, count ? "" : none);
	terminal_print(terminal, line, STYLE_BOLD, terminal->width, CUT_END);
	fputc('\n', terminal->out);
	if (count)
		rows_print(report, &list, UNLIMITED);
	if (shown < count)
		terminal_note(terminal, NULL, "(%s more; --top 0 shows all)",
			      quantity_of((int64_t)(count - shown), "count").text);
}

static void print_text(const struct report *report, const struct calls *calls, size_t top)
{
	const struct metric *metric = &report->metric;
	report_print_header(report, false);
	if (!calls->functions.rows.count) {
		report_print_nothing(report);
		return;
	}
	AUTO_FREE char *title =
		calls->functions.rows.count == 1
			? xstrdup("Function:")
			: xasprintf("%zu functions, together %s:", calls->functions.rows.count,
				    quantity_percent(metric_percent(metric, calls->whole.total))
					    .text);
	print_section(report, title, GROUP_BY_FUNCTION, &calls->functions, top);
	fputc('\n', report->terminal.out);
	print_section(report, "Callers:", GROUP_BY_LINE, &calls->callers, top);
	fputc('\n', report->terminal.out);
	print_section(report, "Callees, by the line that calls them:", GROUP_BY_LINE,
		      &calls->callees, top);

	ARRAY(struct row) shown = { 0 };
	const struct ranking *sides[] = { &calls->callers, &calls->callees };
	for (size_t side = 0; side < COUNT_OF(sides); side++)
		for (size_t i = 0; i < MIN(sides[side]->rows.count, top); i++)
			ARRAY_PUSH(shown, sides[side]->rows.items[i]);
	rows_print_source_notes(report, shown.items, shown.count);
	free(shown.items);
}

/* Shares leave out idle threads as those of the report do, unless that would lose a call. */
static void agree_with_report(const struct pattern *pattern, struct report *report,
			      struct calls *calls)
{
	struct calls working = calls_compute(report->profile, &report->metric, pattern);
	if (working.whole.total == calls->whole.total) {
		calls_free(calls);
		*calls = working;
	} else {
		calls_free(&working);
		report_keep_idle_threads(report);
	}
}

static bool print_calls(const struct reading *reading, const struct selection *selection,
			struct error *err)
{
	const struct request *request = reading->request;
	const struct pattern *pattern = &reading->function;
	AUTO(report_free)
	struct report report =
		report_create(&reading->options, selection, SET_IDLE_THREADS_ASIDE, stdout);
	AUTO(calls_free)
	struct calls calls = calls_compute(selection->profile, &selection->metric, pattern);
	if (!calls.is_matched)
		return error_no_match(err, pattern, selection->profile);
	if (report.idle.count)
		agree_with_report(pattern, &report, &calls);
	size_t top = request->top ?: request->format == OUTPUT_TEXT ? TEXT_ROWS : SIZE_MAX;
	const struct row_list lists[] = {
		list_of("callers", GROUP_BY_LINE, &calls.callers, top),
		list_of("callees", GROUP_BY_LINE, &calls.callees, top),
		list_of("functions", GROUP_BY_FUNCTION, &calls.functions, top),
	};
	if (request->format == OUTPUT_TEXT)
		print_text(&report, &calls, top);
	else /* CSV has one set of columns, which the functions do not share. */
		rows_print_data(&report, request->format, lists,
				COUNT_OF(lists) - (request->format == OUTPUT_CSV));
	return true;
}

static const struct reading_command command = {
	.name = "calls",
	.help = "Usage: sleepy calls [OPTION...] FUNCTION FILE...\n"
		"\n"
		"Shows the lines that call FUNCTION, and what each of its own lines calls.\n"
		"FUNCTION may be any pattern P, as below.\n"
		"\n"
		"  --top N                 rows in each list; 0 shows all (default: 15 as text)\n"
		"  --format text|json|csv  (default: text)\n",
	.example = "  sleepy calls insertion_sort app.pb.gz\n",
	.takes_function = true,
	.long_options = (const struct option[]){ { "top", required_argument, NULL, 't' },
						 { "format", required_argument, NULL, 'f' },
						 { 0 } },
	.apply = apply_option,
	.show = print_calls,
};

int command_calls(int argc, char **argv)
{
	struct request request = { 0 };
	return reading_main(&command, &request, argc, argv);
}
