#include "report/text/ranking.h"

#include "analysis/sites.h"
#include "common/cleanup.h"
#include "report/answer.h"
#include "report/terminal/quantity.h"
#include "report/text/footer.h"
#include "report/text/header.h"
#include "report/text/rows.h"

enum {
	TEXT_ROWS = 20,
	SUMMARY_ROWS = 10,
	OTHER_LINES = 14, /* What the header, the footer and a prompt take of a screen. */
};

void ranking_print(const struct report *report, struct row_list list, size_t count, bool are_sites,
		   bool fits_screen)
{
	report_print_header(report, are_sites && !report->metric.is_heap);
	if (!count) {
		report_print_nothing(report);
		return;
	}
	if (fits_screen)
		list.count = MIN(list.count, TEXT_ROWS);
	size_t shown = (are_sites ? rows_print_with_waiters : rows_print)(
		report, &list, fits_screen ? report->terminal.height - OTHER_LINES : UNLIMITED);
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
	if (are_sites && !report->metric.has_calls) {
		footer_print_busiest(report);
		footer_print_heap(report);
		footer_print_gain(report, list.rows, shown);
	}
	if (list.grouping == GROUP_BY_LINE)
		rows_print_source_notes(report, list.rows, shown);
}

bool report_summary(const char *path, FILE *out, struct error *err)
{
	struct selection_options options = { .paths = { .items = &path, .count = 1 } };
	AUTO(selection_free) struct selection selection = { 0 };
	answer_prepare(&options);
	if (!selection_load(&options, &selection, err) || !answer_choose(&options, &selection, err))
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
