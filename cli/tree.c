#include "analysis/call_tree.h"
#include "cli/read_command.h"
#include "common/cleanup.h"
#include "report/terminal/quantity.h"
#include "report/text/header.h"
#include "report/text/row_numbers.h"
#include "report/text/rows.h"

#include <math.h>
#include <string.h>

static const double USUAL_MIN_PERCENT = 0.5;
enum { WHOLE_LISTING = 500 }; /* An exact profile of no more paths is shown in full. */
enum { TREE_ROOM = 50, EXACT_TREE_ROOM = 34, NAME_ROOM = 28, DEEPEST_GUIDES = 100, GAP = 2 };

static bool apply_option(void *context, int option, const char *value, struct error *err)
{
	static const char *const kinds[] = { "line", "function", NULL }; /* As in enum grouping. */
	struct call_tree_options *request = context;
	int index;
	switch (option) {
	case 'i':
		request->is_inverted = true;
		return true;
	case 'b':
		index = option_choice("--by", value, kinds, err);
		request->grouping = MAX(index, 0);
		return index >= 0;
	case 'm':
		return option_percent("--min-percent", value, &request->min_percent, err);
	default:
		return option_limit("--depth", value, &request->max_depth, err);
	}
}

/* A level takes one column, so that long chains fit. Where even that is too much, the outer levels
 * give way to the number of the node's own. Returns the columns used. */
static int print_guides(const struct terminal *terminal, const bool *has_more, size_t depth,
			int room)
{
	if (depth == 0)
		return 0;
	int used = 0;
	size_t level = 1;
	fputs(terminal_style(terminal, STYLE_DIM), terminal->out);
	if (depth >= (size_t)room) {
		used = fprintf(terminal->out, "[%zu]", depth);
		level = depth - MAX(room - used - GAP, 0);
	}
	for (; level < depth; level++, used++)
		fputs(has_more[level] ? terminal_glyph(terminal, "│", "|") : " ", terminal->out);
	fprintf(terminal->out, "%s%s ",
		has_more[depth] ? terminal_glyph(terminal, "├", "+")
				: terminal_glyph(terminal, "└", "`"),
		terminal_style(terminal, STYLE_PLAIN));
	return used + GAP;
}

static void print_name(const struct report *report, const struct row *row, enum grouping grouping,
		       int room)
{
	struct row whole = *row;
	whole.line = 0; /* A function's first line would be taken for that of a call. */
	AUTO_FREE char *position = row_position(grouping == GROUP_BY_LINE ? row : &whole);
	int position_room = text_columns(position) + GAP;
	if (grouping == GROUP_BY_LINE && *position)
		room -= print_function(report, row->function, MAX(room - position_room, room / 2));
	else
		room -= print_function(report, row->function, room);
	if (*position && (position_room <= room || grouping == GROUP_BY_LINE) && room > GAP) {
		terminal_pad(&report->terminal, GAP);
		terminal_print(&report->terminal, position, STYLE_POSITION, room - GAP, CUT_START);
	}
	fputc('\n', report->terminal.out);
}

static void print_nodes(const struct report *report, const struct call_tree *tree,
			const struct call_tree_options *request)
{
	const struct terminal *terminal = &report->terminal;
	struct number_columns columns =
		number_columns_fit(report, report->metric.has_calls ? EXACT_TREE_ROOM : TREE_ROOM);
	int room = terminal->width - columns.width;
	numbers_print_heading(report, &columns);
	terminal_print(terminal, request->is_inverted ? "function, then its callers" : "function",
		       STYLE_DIM, room, CUT_END);
	fputc('\n', terminal->out);

	AUTO_FREE bool *has_more = xcalloc(tree->nodes.count, sizeof *has_more);
	int guide_room = MIN(MAX(room - NAME_ROOM, room / 3), DEEPEST_GUIDES);
	ARRAY_FOREACH(node, tree->nodes) {
		has_more[node->depth] = !node->is_last;
		numbers_print(report, &columns, &node->row);
		int used = print_guides(terminal, has_more, node->depth, guide_room);
		print_name(report, &node->row, request->grouping, room - used);
	}
}

static bool show_tree(const struct reading *reading, const struct selection *selection,
		      struct error *err)
{
	(void)err;
	struct call_tree_options request = *(struct call_tree_options *)reading->request;
	AUTO(report_free)
	struct report report =
		report_create(&reading->options, selection, SET_IDLE_THREADS_ASIDE, stdout);
	if (isnan(request.min_percent))
		request.min_percent =
			report.metric.has_calls && report.profile->samples.count <= WHOLE_LISTING
				? 0
				: USUAL_MIN_PERCENT;
	AUTO(call_tree_free)
	struct call_tree tree = call_tree_compute(report.profile, &report.metric, &request);
	report_print_header(&report, false);
	if (tree.nodes.count)
		print_nodes(&report, &tree, &request);
	if (tree.cut_branches)
		terminal_note(&report.terminal, NULL,
			      "(%s more branch%s; see --min-percent and --depth)",
			      quantity_of((int64_t)tree.cut_branches, "count").text,
			      tree.cut_branches == 1 ? "" : "es");
	else if (!tree.nodes.count)
		report_print_nothing(&report);
	return true;
}

static const struct reading_command command = {
	.name = "tree",
	.help = "Usage: sleepy tree [OPTION...] FILE...\n"
		"\n"
		"Shows the call tree: below each function, what it called. An exact profile adds\n"
		"the number of calls along each path, and the time per call.\n"
		"\n"
		"  --inverted              start where the time was spent, with callers below\n"
		"  --by function|line      what a node is (default: function)\n"
		"  --min-percent P         leave out smaller branches (default: 0.5, or 0 for a\n"
		"                          small exact profile)\n"
		"  --depth N               show N levels (default: all)\n",
	.example = "  sleepy tree --inverted --depth 4 app.pb.gz\n",
	.long_options = (const struct option[]){ { "inverted", no_argument, NULL, 'i' },
						 { "by", required_argument, NULL, 'b' },
						 { "min-percent", required_argument, NULL, 'm' },
						 { "depth", required_argument, NULL, 'd' },
						 { 0 } },
	.apply = apply_option,
	.show = show_tree,
};

int command_tree(int argc, char **argv)
{
	struct call_tree_options request = { .grouping = GROUP_BY_FUNCTION,
					     .min_percent = NAN,
					     .max_depth = SIZE_MAX };
	return reading_main(&command, &request, argc, argv);
}
