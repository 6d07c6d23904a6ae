#include "report/text/ranking.h"

#include "analysis/sites.h"
#include "common/cleanup.h"
#include "report/terminal/quantity.h"
#include "report/text/header.h"
#include "report/text/rows.h"

#include <math.h>

enum {
	TEXT_ROWS = 20,
	SUMMARY_ROWS = 10,
	OTHER_LINES = 14, /* What the header, the footer and a prompt take of a screen. */
	TOP_SITES = 3,
};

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

void ranking_print(const struct report *report, struct row_list list, size_t count, bool are_sites,
		   bool fits_screen)
{
	report_print_header(report, are_sites);
	if (!count) {
		report_print_nothing(report);
		return;
	}
	if (fits_screen)
		list.count = MIN(list.count, TEXT_ROWS);
	size_t shown = rows_print(report, &list,
				  fits_screen ? report->terminal.height - OTHER_LINES : UNLIMITED);
	if (shown < count)
		terminal_note(&report->terminal, NULL,
			      "(%s more; 'sleepy report --top 0' shows all)",
			      quantity_of((int64_t)(count - shown), "count").text);
	if (are_sites)
		fputc('\n', report->terminal.out);
	if (are_sites && report->metric.has_calls)
		terminal_note(&report->terminal, "Hint:",
			      "a function's first line has its self time; 'sleepy report --by "
			      "function' adds its callees, and 'sleepy tree' lists each path");
	else if (are_sites)
		print_gain(report, list.rows, shown);
	if (list.grouping == GROUP_BY_LINE)
		rows_print_source_notes(report, list.rows, shown);
}

bool report_summary(const char *path, FILE *out, struct error *err)
{
	struct selection_options options = { .paths = { .items = &path, .count = 1 } };
	AUTO(selection_free) struct selection selection = { 0 };
	if (!selection_load(&options, &selection, err))
		return false;
	AUTO(report_free)
	struct report report = report_create(&options, &selection, SET_IDLE_THREADS_ASIDE, out);
	AUTO(ranking_free)
	struct ranking sites = sites_compute(report.profile, &report.metric, ORDER_BY_TOTAL);
	struct row_list list = { "rows", GROUP_BY_LINE, sites.rows.items,
				 MIN(sites.rows.count, SUMMARY_ROWS), NULL };
	ranking_print(&report, list, sites.rows.count, true, false);
	return true;
}
