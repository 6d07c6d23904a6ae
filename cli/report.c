#include "analysis/sites.h"
#include "cli/read_command.h"
#include "common/cleanup.h"
#include "common/text.h"
#include "report/data/rows.h"
#include "report/terminal/quantity.h"
#include "report/text/rows.h"

#include <math.h>
#include <string.h>

#define LABEL_PREFIX "label:"

enum {
	TEXT_ROWS = 20,
	SUMMARY_ROWS = 10,
	OTHER_LINES = 14, /* What the header, the footer and a prompt take of a screen. */
	TOP_SITES = 3,
};

struct request {
	struct ranking_options ranking;
	bool by_site;
	const char *label_kind; /* `label:KEY`, or NULL. */
	enum output_format format;
	size_t top; /* 0 if not given. */
	FILE *out;
};

static bool choose_rows(struct request *request, const char *kind, struct error *err)
{
	/* After the first, in the order of enum grouping. */
	static const char *const kinds[] = { "site",	"line",	  "function",  "class",
					     "file",	"module", "address",   "thread",
					     "process", "state",  "label:KEY", NULL };
	bool is_label = text_starts_with(kind, LABEL_PREFIX) && kind[strlen(LABEL_PREFIX)] &&
			text_is_utf8(kind);
	int index = option_choice("--by", is_label ? "label:KEY" : kind, kinds, err);
	request->by_site = index == 0;
	request->ranking.grouping = MAX(index - 1, 0);
	request->label_kind = is_label ? kind : NULL;
	request->ranking.label_key = is_label ? kind + strlen(LABEL_PREFIX) : NULL;
	return index >= 0;
}

static bool apply_option(void *context, int option, const char *value, struct error *err)
{
	static const char *const orderings[] = { "total", "self", "calls",
						 NULL }; /* As in enum ordering. */
	struct request *request = context;
	int index;
	switch (option) {
	case 'b':
		return choose_rows(request, value, err);
	case 's':
		index = option_choice("--sort", value, orderings, err);
		request->ranking.ordering = MAX(index, 0);
		return index >= 0;
	case 'f':
		return option_format(value, &request->format, err);
	default:
		return option_limit("--top", value, &request->top, err);
	}
}

static char *describe_gain(const struct report *report, int64_t value)
{
	const struct metric *metric = &report->metric;
	double percent = metric_percent(metric, value);
	char factor[32] = "";
	if (!isnan(report_speed_up(report, value)))
		snprintf(factor, sizeof factor, ", %.*fx as fast", percent < 10 ? 2 : 1,
			 report_speed_up(report, value));
	return xasprintf("%s (%s%s)", quantity_of(value, metric->unit).text,
			 quantity_percent(percent).text, factor);
}

static void print_gain(const struct report *report, const struct row *rows, size_t count)
{
	const struct metric *metric = &report->metric;
	size_t first = 0;
	while (first < count && metric_percent(metric, rows[first].total) >= TRUNK_PERCENT)
		first++;
	if (first == count || metric_percent(metric, rows[first].total) < 100 - TRUNK_PERCENT)
		first = 0;
	if (rows[first].total <= 0 || rows[first].total > metric->total)
		return;

	size_t together = MIN(count - first, TOP_SITES);
	int64_t most = sites_union(report->profile, metric, rows + first, together);
	AUTO_FREE char *position = rows[first].line ? row_position(&rows[first]) : NULL;
	AUTO_FREE char *alone = describe_gain(report, rows[first].total);
	AUTO_FREE char *joint = describe_gain(report, most), *others = NULL;
	if (together > 1 && metric_percent(metric, most - rows[first].total) >= 1)
		others = xasprintf("; with the next %s, %s", together > 2 ? "two" : "one", joint);
	terminal_note(&report->terminal, "Gain:", "removing %s would save at most %s%s",
		      position
			      ?: first ? rows[first].function
				       : "the top site",
		      alone, others ?: "");
}

static struct row_list list_of(const struct request *request, const struct ranking *ranking,
			       size_t usual_count)
{
	return (struct row_list){ "rows", request->ranking.grouping, ranking->rows.items,
				  MIN(ranking->rows.count, request->top ?: usual_count),
				  request->label_kind };
}

static void print_text(const struct request *request, const struct report *report,
		       const struct ranking *ranking)
{
	report_print_header(report);
	const struct row *rows = ranking->rows.items;
	if (!ranking->rows.count) {
		report_print_nothing(report);
		return;
	}
	struct row_list list = list_of(request, ranking, TEXT_ROWS);
	size_t shown = rows_print(report, &list,
				  request->top ? UNLIMITED : report->terminal.height - OTHER_LINES);
	if (shown < ranking->rows.count)
		terminal_note(&report->terminal, NULL,
			      "(%s more; 'sleepy report --top 0' shows all)",
			      quantity_of((int64_t)(ranking->rows.count - shown), "count").text);
	if (request->by_site)
		fputc('\n', report->terminal.out);
	if (request->by_site && report->metric.has_calls)
		terminal_note(&report->terminal, "Hint:",
			      "a function's first line has its self time; 'sleepy report --by "
			      "function' adds its callees, and 'sleepy tree' lists each path");
	else if (request->by_site)
		print_gain(report, rows, shown);
	if (request->ranking.grouping == GROUP_BY_LINE)
		rows_print_source_notes(report, rows, shown);
}

static bool print_report(const struct reading *reading, const struct selection *selection,
			 struct error *err)
{
	const struct request *request = reading->request;
	const struct selection_options *options = &reading->options;
	if (request->label_kind &&
	    !selection_check_label(selection, request->ranking.label_key, err))
		return false;
	if (request->ranking.ordering == ORDER_BY_CALLS && !selection->metric.has_calls)
		return error_set(
			err,
			"%s has no counts of calls to sort by; 'sleepy record --calls' takes them",
			options->paths.items[0]);
	AUTO(report_free)
	struct report report = report_create(
		options, selection, request->by_site ? SET_IDLE_THREADS_ASIDE : KEEP_IDLE_THREADS,
		request->out);

	struct ranking_options how = request->ranking;
	how.hide_start_up = request->format == OUTPUT_TEXT;
	AUTO(ranking_free)
	struct ranking ranking =
		request->by_site ? sites_compute(report.profile, &report.metric, how.ordering)
				 : ranking_compute(report.profile, &report.metric, &how);
	struct row_list list = list_of(request, &ranking, SIZE_MAX);
	if (request->format == OUTPUT_TEXT)
		print_text(request, &report, &ranking);
	else
		rows_print_data(&report, request->format, &list, 1);
	return true;
}

static const struct reading_command command = {
	.name = "report",
	.help = "Usage: sleepy report [OPTION...] FILE...\n"
		"\n"
		"Shows what was on the stack, and for how much of the time. Several profiles are\n"
		"merged.\n"
		"\n"
		"  --by KIND               what a row is: site (the default: lines, folded for\n"
		"                          reading), line, function, class, file, module,\n"
		"                          address, thread, process, state or label:KEY\n"
		"  --sort total|self|calls rank with callees, without, or by the calls in an\n"
		"                          exact profile (default: total)\n"
		"  --top N                 show N rows; 0 shows all (default: a screen of text)\n"
		"  --format text|json|csv  (default: text)\n",
	.example = "  sleepy report app.pb.gz\n"
		   "  sleepy report --by function --only 'CMainFrame::' app.pb.gz\n",
	.long_options = (const struct option[]){ { "by", required_argument, NULL, 'b' },
						 { "sort", required_argument, NULL, 's' },
						 { "top", required_argument, NULL, 't' },
						 { "format", required_argument, NULL, 'f' },
						 { 0 } },
	.apply = apply_option,
	.show = print_report,
};

int command_report(int argc, char **argv)
{
	struct request request = { .by_site = true, .out = stdout };
	return reading_main(&command, &request, argc, argv);
}

bool report_summary(const char *path, FILE *out, struct error *err)
{
	struct request request = { .by_site = true, .top = SUMMARY_ROWS, .out = out };
	struct reading reading = { .request = &request,
				   .options.paths = { .items = &path, .count = 1 } };
	AUTO(selection_free) struct selection selection = { 0 };
	return selection_load(&reading.options, &selection, err) &&
	       print_report(&reading, &selection, err);
}
