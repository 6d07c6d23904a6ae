#include "report/text/row_numbers.h"

#include "report/terminal/quantity.h"

#include <math.h>
#include <string.h>

enum {
	PERCENT = 6,
	MARGIN = 6,
	BAR = 10,
	SHORT_BAR = 5,
	TIME = 7,
	PER_CALL = 8,
	WIDEST_AMOUNT = 14,
	GAP = 2
};

static int measure(struct number_columns *columns)
{
	columns->width = PERCENT + GAP;
	const int widths[] = { columns->has_margin * MARGIN,
			       columns->bar,
			       columns->amount,
			       columns->has_companion * columns->amount,
			       columns->self,
			       columns->calls,
			       columns->per_call };
	for (size_t i = 0; i < COUNT_OF(widths); i++)
		columns->width += widths[i] ? widths[i] + 1 : 0;
	return columns->width;
}

int calls_columns(const struct metric *metric)
{
	int widest = strlen(quantity_of(metric->calls_total, "count").text);
	return metric->has_calls ? MAX(widest, (int)strlen("calls")) : 0;
}

/* A row's own calls have their column; these include those of its callees. */
const char *amount_title(const struct metric *metric)
{
	return metric_is_calls(metric) ? "within" : metric->name;
}

struct number_columns number_columns_fit(const struct report *report, int room)
{
	const struct metric *metric = &report->metric;
	int amount = strlen(quantity_of(metric->total, metric->unit).text);
	if (strcmp(metric->unit, "bytes") == 0)
		amount = strlen("1023 KiB");
	struct number_columns columns = {
		.bar = BAR,
		.amount = MAX(MAX(amount, TIME), MIN(text_columns(metric->name), WIDEST_AMOUNT)),
		.has_margin = metric->observations > 0,
		.has_companion = metric->companion,
		.self = PERCENT,
		.calls = calls_columns(metric),
		.per_call = metric->has_calls && !metric_is_calls(metric) ? PER_CALL : 0,
	};
	if (columns.per_call)
		columns.self = columns.amount;
	int limit = report->terminal.width - room;
	if (measure(&columns) > limit)
		columns.bar = SHORT_BAR;
	if (measure(&columns) > limit && metric->has_calls)
		columns.bar = 0;
	if (measure(&columns) > limit)
		columns.self = 0;
	if (measure(&columns) > limit)
		columns.has_companion = false;
	if (measure(&columns) > limit)
		columns.amount = 0;
	if (measure(&columns) > limit)
		columns.bar = 0;
	if (measure(&columns) > limit)
		columns.has_margin = false;
	if (measure(&columns) > limit)
		columns.per_call = 0;
	measure(&columns);
	return columns;
}

static void print_cell(const struct terminal *terminal, const char *text, enum style style,
		       int width)
{
	terminal_pad(terminal, width - MIN(text_columns(text), width - 1));
	terminal_print(terminal, text, style, width - 1, CUT_END);
}

/* Wall time always stands left of cpu time. */
static bool companion_leads(const struct metric *metric)
{
	return metric->companion && strcmp(metric->companion, "wall") == 0;
}

static void print_amounts(const struct report *report, const struct number_columns *columns,
			  const char *own, const char *companions, enum style style)
{
	bool leads = companion_leads(&report->metric);
	if (columns->has_companion && leads)
		print_cell(&report->terminal, companions, style, columns->amount + 1);
	if (columns->amount)
		print_cell(&report->terminal, own, style, columns->amount + 1);
	if (columns->has_companion && !leads)
		print_cell(&report->terminal, companions, style, columns->amount + 1);
}

static void print_last_cells(const struct terminal *terminal, const struct number_columns *columns,
			     const char *self, const char *calls, const char *per_call,
			     enum style style)
{
	if (columns->self)
		print_cell(terminal, self, style, columns->self + 1);
	if (columns->calls)
		print_cell(terminal, calls, style, columns->calls + 1);
	if (columns->per_call)
		print_cell(terminal, per_call, style, columns->per_call + 1);
}

void numbers_print_heading(const struct report *report, const struct number_columns *columns)
{
	const struct terminal *terminal = &report->terminal;
	print_cell(terminal, "total", STYLE_DIM, PERCENT);
	if (columns->has_margin)
		print_cell(terminal, "margin", STYLE_DIM, MARGIN + 1);
	terminal_pad(terminal, columns->bar ? columns->bar + 1 : 0);
	print_amounts(report, columns, amount_title(&report->metric), report->metric.companion,
		      STYLE_DIM);
	print_last_cells(terminal, columns, "self", "calls", "per call", STYLE_DIM);
	terminal_pad(terminal, GAP);
}

/* A bar of wall time is solid for what ran on a CPU, and shaded for what waited for one. */
static void print_bar(const struct report *report, const struct row *row, int width)
{
	const struct terminal *terminal = &report->terminal;
	const struct metric *metric = &report->metric;
	double share = fmin(fabs(metric_percent(metric, row->total)) / 100, 1);
	int length = (int)lround(share * width);
	double solid = length, unblocked = length;
	if (metric->companion && !companion_leads(metric) && row->total) {
		double cells_per_unit = length / (double)row->total;
		solid = round(cells_per_unit * (double)row->beside);
		unblocked = round(cells_per_unit * ((double)row->beside + (double)row->runnable));
	}
	fprintf(terminal->out, " %s", terminal_style(terminal, STYLE_BAR));
	for (int i = 0; i < length; i++)
		fputs(i < solid	      ? terminal_glyph(terminal, "█", "#")
		      : i < unblocked ? runnable_mark(terminal)
				      : terminal_glyph(terminal, "░", "-"),
		      terminal->out);
	bool is_sliver = length == 0 && share >= 0.01;
	fprintf(terminal->out, "%s%s", is_sliver ? terminal_glyph(terminal, "▏", ".") : "",
		terminal_style(terminal, STYLE_PLAIN));
	terminal_pad(terminal, width - length - is_sliver);
}

static struct quantity amount_or_dash(int64_t value, const char *unit)
{
	return value ? quantity_of(value, unit) : (struct quantity){ "-" };
}

void numbers_print(const struct report *report, const struct number_columns *columns,
		   const struct row *row)
{
	const struct terminal *terminal = &report->terminal;
	const struct metric *metric = &report->metric;
	struct quantity share = quantity_percent(metric_percent(metric, row->total));
	terminal_pad(terminal, PERCENT - (int)strlen(share.text));
	terminal_print(terminal, share.text, STYLE_BOLD, PERCENT, CUT_END);
	if (columns->has_margin) {
		char text[16] = "-";
		double margin = metric_row_margin(metric, row->total, row->squares);
		if (!isnan(margin))
			snprintf(text, sizeof text, "%s%.1f", terminal_glyph(terminal, "±", "+-"),
				 fmax(margin, 0.1));
		print_cell(terminal, text, STYLE_DIM, MARGIN + 1);
	}
	if (columns->bar)
		print_bar(report, row, columns->bar);
	print_amounts(report, columns, amount_or_dash(row->total, metric->unit).text,
		      amount_or_dash(row->beside, metric->unit).text, STYLE_PLAIN);
	/* Exact times are worth more than a share's one decimal. */
	struct quantity self =
		columns->self > PERCENT
			? amount_or_dash(row->self, metric->unit)
			: quantity_percent(row->self ? metric_percent(metric, row->self) : NAN);
	int64_t calls = call_count_shown(row->calls);
	print_last_cells(terminal, columns, self.text, amount_or_dash(calls, "count").text,
			 quantity_per_call(metric, row->total, calls).text, STYLE_PLAIN);
	terminal_pad(terminal, GAP);
}
