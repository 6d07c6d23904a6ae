#include "report/text/waits.h"

#include "analysis/sites.h"
#include "common/cleanup.h"
#include "formats/profile/names.h"
#include "formats/profile/wait_labels.h"
#include "report/terminal/quantity.h"
#include "report/text/header.h"
#include "report/text/rows.h"
#include "report/waiters.h"

#include <math.h>

enum {
	TEXT_ROWS = 8,
	IDLE_ROWS = 3,
	MOST_CAUSES = 3,
	MOST_CALLERS = 4,
	AMOUNT_COLUMNS = 8,
	MARGIN_COLUMNS = 7,
	INDENT = AMOUNT_COLUMNS + MARGIN_COLUMNS + 2,
	PERCENT_COLUMNS = 6,
	GAP = 2,
	LEAST_SOURCE = 16,
	LONGEST_SOURCE = 100,
};
static const double LEAST_CAUSE_PERCENT = 5, LEAST_ROW_PERCENT = 0.1;

static void print_right(const struct terminal *terminal, const char *text, enum style style,
			int width)
{
	terminal_pad(terminal, width - text_columns(text));
	terminal_print(terminal, text, style, width, CUT_END);
}

/* Ends the line. */
static void print_place(const struct report *report, const struct row *row, int room)
{
	const struct terminal *terminal = &report->terminal;
	AUTO_FREE char *place = row_place(row), *source = row_source(report, row);
	room -= terminal_print(terminal, place, STYLE_POSITION, MAX(room, 1), CUT_START) + GAP;
	if (*source && room >= LEAST_SOURCE) {
		terminal_pad(terminal, GAP);
		terminal_print(terminal, source, STYLE_PLAIN, MIN(room, LONGEST_SOURCE), CUT_END);
	}
	fputc('\n', terminal->out);
}

static int print_share(const struct terminal *terminal, double percent, const char *words)
{
	terminal_pad(terminal, INDENT);
	print_right(terminal, quantity_percent(percent).text, STYLE_PLAIN, PERCENT_COLUMNS);
	int room = terminal->width - INDENT - PERCENT_COLUMNS;
	return room - terminal_print(terminal, words, STYLE_DIM, MAX(room, 1), CUT_END);
}

static void print_causes(const struct report *report, const struct wait_row *row)
{
	const struct terminal *terminal = &report->terminal;
	double per_unit = 100 / (double)row->place.total;
	AUTO(profile_release) struct profile *causes = wait_row_causes(report->profile, row, true);
	AUTO(ranking_free)
	struct ranking sites = sites_compute(causes, &report->metric, ORDER_BY_TOTAL);
	bool is_inferred = 2 * row->inferred > row->place.total - row->unknown;
	for (size_t i = 0; i < MIN(sites.rows.count, MOST_CAUSES); i++) {
		double percent = per_unit * (double)sites.rows.items[i].total;
		if (i && percent < LEAST_CAUSE_PERCENT)
			break;
		print_place(
			report, &sites.rows.items[i],
			print_share(terminal, percent, is_inferred ? " inferred: for " : " for "));
	}
	enum wait_kind kind = wait_kind_named(row->kind);
	bool has_other_side =
		kind && kind != WAIT_TIMER && kind != WAIT_FILE && kind != WAIT_TERMINAL;
	if (has_other_side && per_unit * (double)row->unknown >= LEAST_CAUSE_PERCENT) {
		print_share(terminal, per_unit * (double)row->unknown,
			    " for the outside, a timeout, or a thread that is unknown");
		fputc('\n', terminal->out);
	}
}

/* The line may be within a helper that everybody waits through. */
static void print_callers(const struct report *report, const struct wait_row *row)
{
	const char *names[MOST_CALLERS];
	size_t count = wait_row_callers(report->profile, &report->metric, row, names, MOST_CALLERS);
	AUTO_FREE char *text = NULL;
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *before = text, *name = name_shortened(names[i]);
		text = xasprintf("%s%s %s", before ?: "mostly from", i ? " <" : "", name);
	}
	if (!text)
		return;
	terminal_pad(&report->terminal, INDENT);
	terminal_print(&report->terminal, text, STYLE_DIM, MAX(report->terminal.width - INDENT, 1),
		       CUT_END);
	fputc('\n', report->terminal.out);
}

static void print_row(const struct report *report, const struct wait_row *row)
{
	const struct terminal *terminal = &report->terminal;
	const struct metric *metric = &report->metric;
	double margin = metric_row_margin(metric, row->place.total, row->place.squares) / 100 *
			(double)metric->total;
	AUTO_FREE char *range =
		isnan(margin) ? xstrdup("-")
			      : xasprintf("%s%.0f%%", terminal_glyph(terminal, "±", "+-"),
					  fmin(ceil(100 * margin / (double)row->place.total), 999));
	AUTO_FREE char *what =
		row->object ? xasprintf("%s%s%s", row->kind, *row->object ? " " : "", row->object)
			    : xasprintf("%s (%zu of them)", row->kind, row->objects);
	print_right(terminal, quantity_of(row->place.total, metric->unit).text, STYLE_BOLD,
		    AMOUNT_COLUMNS);
	print_right(terminal, range, STYLE_DIM, MARGIN_COLUMNS);
	terminal_pad(terminal, GAP);
	int room = terminal->width - INDENT;
	room -= terminal_print(terminal, what, STYLE_BOLD, MAX(room / 2, 1), CUT_END);
	room -= terminal_print(terminal, " at ", STYLE_DIM, MAX(room, 1), CUT_END);
	print_place(report, &row->place, room);
	print_callers(report, row);
	if (!row->is_for_work)
		print_causes(report, row);
}

static void print_rows(const struct report *report, const char *title, const struct wait_row *rows,
		       size_t count, size_t most, bool are_all_wanted)
{
	const struct terminal *terminal = &report->terminal;
	if (!count)
		return;
	print_right(terminal, "waited", STYLE_DIM, AMOUNT_COLUMNS);
	print_right(terminal, "margin", STYLE_DIM, MARGIN_COLUMNS);
	terminal_pad(terminal, GAP);
	terminal_print(terminal, title, STYLE_DIM, MAX(terminal->width - INDENT, 1), CUT_END);
	fputc('\n', terminal->out);
	size_t shown = 0;
	while (shown < MIN(count, most) &&
	       (are_all_wanted || !shown ||
		metric_percent(&report->metric, rows[shown].place.total) >= LEAST_ROW_PERCENT))
		print_row(report, &rows[shown++]);
	if (shown < count)
		terminal_note(terminal, NULL, "(%s more; --top 0 shows all)",
			      quantity_of((int64_t)(count - shown), "count").text);
}

void waits_print_text(const struct report *report, const struct wait_table *table, size_t top)
{
	const struct wait_row *rows = table->rows.items;
	size_t count = table->rows.count, busy = 0;
	report_print_header(report, false);
	if (!count) {
		terminal_note(&report->terminal, NULL, "No thread was seen to wait.");
		return;
	}
	while (busy < count && !rows[busy].is_for_work)
		busy++;
	print_rows(report, "on what and where; below, what the other side was doing", rows, busy,
		   top ?: TEXT_ROWS, top);
	if (busy && busy < count)
		fputc('\n', report->terminal.out);
	print_rows(report, "for work, which holds nothing up", rows + busy, count - busy,
		   top ?: IDLE_ROWS, top);
}
