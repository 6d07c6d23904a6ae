/* A function's source with the time of each line. */
#include "common/cleanup.h"
#include "report/text/annotate.h"

#include <inttypes.h>

static void print_line(const struct annotate_view *view, const struct annotated_function *function,
		       int64_t line, struct cost cost)
{
	const char *text = sources_line(view->report->sources, function->file, line);
	if (!text && sources_find(view->report->sources, function->file)->state == SOURCE_CHANGED)
		text = "(changed)";
	AUTO_FREE char *number = xasprintf("%5" PRId64 "%s", line, text && *text ? "  " : "");
	annotate_row(view, cost, number, text ?: "", STYLE_PLAIN);
}

/* Lines without time, as far as their text is known. */
static void print_context(const struct annotate_view *view,
			  const struct annotated_function *function, int64_t first, int64_t last)
{
	last = MIN(last, sources_find(view->report->sources, function->file)->line_count);
	for (int64_t line = MAX(first, 1); line <= last; line++)
		if (sources_line(view->report->sources, function->file, line))
			print_line(view, function, line, (struct cost){ 0 });
}

/* What lies between two lines, neither included. */
static void print_between(const struct annotate_view *view,
			  const struct annotated_function *function, int64_t above, int64_t below,
			  size_t context)
{
	if ((uint64_t)(below - above) / 2 <= context) {
		print_context(view, function, above + 1, below - 1);
		return;
	}
	print_context(view, function, above + 1, above + (int64_t)context);
	if (sources_find(view->report->sources, function->file)->path)
		annotate_gap(view);
	print_context(view, function, below - (int64_t)context, below - 1);
}

void annotate_source(const struct annotate_view *view, const struct annotated_function *function)
{
	annotate_heading(view, function);
	annotate_column_titles(view, " line");
	const struct annotated_line *line = function->lines.items,
				    *end = line + function->lines.count;
	if (line->line == 0) {
		annotate_row(view, line->cost, "    -  ", "(no line information; try --asm)",
			     STYLE_DIM);
		if (++line == end)
			return;
	}

	int64_t previous = line->line - 1, last = end[-1].line;
	if (function->start_line && function->start_line < line->line) {
		previous = function->start_line;
		print_context(view, function, previous, previous);
	}
	size_t context = annotate_context(view, last - previous);
	for (; line < end; previous = line++->line) {
		print_between(view, function, previous, line->line, context);
		print_line(view, function, line->line, line->cost);
	}
	/* A profile does not say where a function ends. */
	if (last < INT32_MAX)
		print_context(view, function, last + 1, last + (int64_t)view->context);
}
