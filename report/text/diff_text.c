/* A diff as a table that fits the terminal. */
#include "common/cleanup.h"
#include "formats/profile/names.h"
#include "report/diff_view.h"
#include "report/text/rows.h"

#include <math.h>
#include <string.h>

enum {
	MARK = 2,
	GAP = 2,
	NAME_COLUMN = 48,
	WIDTH_FOR_NOISE = 76,
	WIDTH_FOR_VALUES = 60,
	CALLS_ROOM = 40,
	LEAST_SOURCE = 30,
	LONGEST_SOURCE = 120,
	SOURCE_INDENT = 6,
	PARAGRAPH_WIDTH = 80,
};

static struct quantity noise(const struct diff_view *view, const struct diff_row *row)
{
	const char *sign = terminal_glyph(&view->new->terminal, "±", "+-");
	return row->margin < (double)INT64_MAX ? diff_amount(view->diff, sign, (int64_t)row->margin)
					       : (struct quantity){ "-" };
}

enum { CHANGE, NOISE, OLD_VALUE, NEW_VALUE, CALLS, PER_CALL, NUMBERS };

static char *from_to(struct quantity old, struct quantity new)
{
	return strcmp(old.text, new.text) ? xasprintf("%s->%s", old.text, new.text)
					  : xstrdup(old.text);
}

static char *calls_of(const struct diff_row *row)
{
	if (!row->old_calls && !row->new_calls)
		return xstrdup("-");
	return from_to(quantity_of(row->old_calls, "count"), quantity_of(row->new_calls, "count"));
}

static char *per_call_of(const struct diff *diff, const struct diff_row *row)
{
	struct metric metric = diff->new.runs->metric;
	metric.unit = diff->unit;
	return from_to(quantity_per_call(&metric, row->old, row->old_calls),
		       quantity_per_call(&metric, row->new, row->new_calls));
}

/* One line of the table. */
struct cells {
	bool is_significant;
	char *numbers[NUMBERS];
	const char *function;
	char *position, *remark, *source;
};

static char *remark_of(const struct diff *diff, const struct diff_row *row)
{
	/* A line with a sample or two on one side only is just rare, not new. */
	bool is_one_sided = row->pairing == DIFF_OLD_ONLY || row->pairing == DIFF_NEW_ONLY;
	if (row->pairing == DIFF_EDITED ||
	    (is_one_sided && (row->significant || isnan(row->margin))))
		return xasprintf("(%s)", diff_pairing_name(row->pairing));
	if (strcmp(row->function, row->old_function) == 0)
		return xstrdup("");
	AUTO_FREE char *name = name_shortened(row->old_function);
	return xasprintf("(was %s%s)", diff->options.by_function ? "" : "in ", name);
}

static char *source_of(const struct diff_view *view, const struct diff_row *row)
{
	if (view->diff->options.by_function)
		return xstrdup("");
	char *text =
		row_source(view->new, &(struct row){ .file = row->file, .line = row->new_line });
	if (*text || (row->pairing == DIFF_EDITED && row->new) ||
	    sources_find(view->old->sources, row->old_file)->state == SOURCE_DOUBTFUL)
		return text;
	free(text);
	return row_source(view->old, &(struct row){ .file = row->old_file, .line = row->old_line });
}

static struct cells cells_of(const struct diff_view *view, const struct diff_row *row)
{
	const struct diff *diff = view->diff;
	return (struct cells){
		row->significant,
		{ xstrdup(diff_change(diff, row->delta).text), xstrdup(noise(view, row).text),
		  xstrdup(diff_amount(diff, "", row->old).text),
		  xstrdup(diff_amount(diff, "", row->new).text), calls_of(row),
		  per_call_of(diff, row) },
		row->function,
		diff_position(row),
		remark_of(view->diff, row),
		source_of(view, row),
	};
}

static struct cells heading_cells(void)
{
	static const char *const titles[NUMBERS] = { "change", "noise", "old",
						     "new",    "calls", "per call" };
	struct cells cells = { .function = "function",
			       .position = xstrdup("source"),
			       .remark = xstrdup(""),
			       .source = xstrdup("") };
	for (int i = 0; i < NUMBERS; i++)
		cells.numbers[i] = xstrdup(titles[i]);
	return cells;
}

/* Widths in columns; 0 leaves a number out. */
struct layout {
	int numbers[NUMBERS], function, position, rest;
};

/* Beside the calls of exact profiles, the old and the new value need more room. */
static bool has_column(const struct diff *diff, int column, int width)
{
	bool is_of_calls = metric_is_calls(&diff->new.runs->metric);
	int spare = width - (diff->has_calls ? CALLS_ROOM : 0);
	switch (column) {
	case CHANGE:
		return true;
	case NOISE:
		return spare >= WIDTH_FOR_NOISE &&
		       (!diff->has_calls || diff->old.run_count + diff->new.run_count > 2);
	case CALLS:
		return diff->has_calls && width >= WIDTH_FOR_VALUES;
	case PER_CALL:
		return diff->has_calls && !is_of_calls && width >= WIDTH_FOR_NOISE;
	default:
		return spare >= WIDTH_FOR_VALUES;
	}
}

static struct layout lay_out(const struct diff *diff, const struct cells *cells, size_t count,
			     int width)
{
	struct layout layout = { 0 };
	for (const struct cells *row = cells; row < cells + count; row++) {
		for (int i = 0; i < NUMBERS; i++)
			layout.numbers[i] = MAX(layout.numbers[i], text_columns(row->numbers[i]));
		layout.function =
			MAX(layout.function, MIN(function_columns(row->function), NAME_COLUMN));
		layout.position = MAX(layout.position, text_columns(row->position));
	}
	int room = width - MARK - GAP;
	for (int i = 0; i < NUMBERS; i++) {
		if (!has_column(diff, i, width))
			layout.numbers[i] = 0;
		room -= layout.numbers[i] ? layout.numbers[i] + GAP : 0;
	}
	room = MAX(room, 0);
	layout.position = MIN(layout.position, MAX(room - layout.function, (room + 1) / 2));
	layout.function = MIN(layout.function, room - layout.position);
	layout.rest = room - layout.function - layout.position - GAP;
	return layout;
}

/* What does not fit beside the place gets a line of its own, if the change is worth one. */
static void print_rest(const struct terminal *terminal, const struct cells *cells, int owed,
		       int room)
{
	int remark = text_columns(cells->remark), source = text_columns(cells->source);
	if (!remark && !source)
		return;
	if (room < remark + MIN(source, LEAST_SOURCE) + (remark && source)) {
		if (!cells->is_significant && !remark)
			return;
		fputc('\n', terminal->out);
		owed = SOURCE_INDENT;
		room = terminal->width - SOURCE_INDENT;
	}
	terminal_pad(terminal, owed);
	room -= terminal_print(terminal, cells->remark, STYLE_WARNING, room, CUT_END);
	if (remark && source && room-- > 0)
		terminal_pad(terminal, 1);
	terminal_print(terminal, cells->source, STYLE_PLAIN, MIN(room, LONGEST_SOURCE), CUT_END);
}

static void print_cells(const struct report *report, const struct layout *layout,
			const struct cells *cells)
{
	const struct terminal *terminal = &report->terminal;
	fputs(cells->is_significant ? "* " : "  ", terminal->out);
	for (int i = 0; i < NUMBERS; i++) {
		if (!layout->numbers[i])
			continue;
		const char *text = cells->numbers[i];
		enum style style = i == CHANGE ? STYLE_BOLD : STYLE_PLAIN;
		terminal_pad(terminal, layout->numbers[i] - text_columns(text));
		terminal_print(terminal, text, cells->is_significant ? style : STYLE_DIM, UNLIMITED,
			       CUT_END);
		terminal_pad(terminal, GAP);
	}
	int limit = terminal->width == UNLIMITED ? UNLIMITED : layout->function;
	int used = print_function(report, cells->function, limit);
	int owed = MAX(layout->function - used, 0) + GAP;
	if (*cells->position) {
		terminal_pad(terminal, owed);
		owed = -terminal_print(terminal, cells->position, STYLE_POSITION, layout->position,
				       CUT_START);
	}
	print_rest(terminal, cells, owed + layout->position + GAP, layout->rest);
	fputc('\n', terminal->out);
}

static void print_table(const struct diff_view *view)
{
	ARRAY(struct cells) lines = { 0 };
	ARRAY_PUSH(lines, heading_cells());
	size_t echoes = 0, more = 0;
	ARRAY_FOREACH(row, view->diff->rows) {
		if (row->is_echo && !view->shows_echoes)
			echoes++;
		else if (lines.count > view->top)
			more++;
		else
			ARRAY_PUSH(lines, cells_of(view, row));
	}
	const struct terminal *terminal = &view->new->terminal;
	struct layout layout = lay_out(view->diff, lines.items, lines.count, terminal->width);
	ARRAY_FOREACH(cells, lines) {
		print_cells(view->new, &layout, cells);
		for (int i = 0; i < NUMBERS; i++)
			free(cells->numbers[i]);
		free(cells->position);
		free(cells->remark);
		free(cells->source);
	}
	free(lines.items);
	if (more)
		terminal_note(terminal, NULL, "(%s more; --top 0 shows them)",
			      quantity_of(more, "count").text);
	if (echoes)
		terminal_note(
			terminal, NULL,
			"(--all adds callers, libraries and idle threads, which repeat these)");
}

void diff_print_text(const struct diff_view *view)
{
	const struct diff *diff = view->diff;
	const struct terminal *terminal = &view->new->terminal;
	diff_print_header(view);
	if (!diff->rows.count) {
		terminal_note(terminal, NULL, "Neither side holds stacks for this metric.");
		return;
	}
	print_table(view);
	bool has_marks = false;
	ARRAY_FOREACH(row, diff->rows)
		has_marks |= row->significant;
	const char *opening = has_marks ? "* " : "No row's change is significant. ";
	struct terminal narrower = *terminal;
	narrower.width = MIN(terminal->width, PARAGRAPH_WIDTH);
	fputc('\n', terminal->out);
	terminal_note(&narrower, NULL, "%s%s", isnan(diff->whole.margin) ? "" : opening,
		      diff_noise_note(diff));
}
