#include "analysis/stacks.h"

#include "cli/read_command.h"
#include "common/cleanup.h"
#include "report/terminal/quantity.h"
#include "report/text/header.h"
#include "report/text/rows.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum { USUAL_STACKS = 5, GAP = 2, NAME_COLUMN = 40, LEAST_SOURCE = 30, SOURCE_INDENT = 6 };

struct request {
	size_t count;
	bool is_random;
	size_t seed;
};

static bool apply_option(void *context, int option, const char *value, struct error *err)
{
	struct request *request = context;
	if (option == 'n')
		return option_limit("-n", value, &request->count, err);
	request->is_random = true;
	return option == 'r' || option_limit("--seed", value, &request->seed, err);
}

static void print_title(const struct report *report, const struct whole_stack *stack, size_t number)
{
	const struct metric *metric = &report->metric;
	const struct row *amounts = &stack->amounts;
	char margin[32] = "", beside[64] = "";
	double points = metric_row_margin(metric, amounts->total, amounts->squares);
	if (!isnan(points))
		snprintf(margin, sizeof margin, " %s%.1f",
			 terminal_glyph(&report->terminal, "±", "+-"), fmax(points, 0.1));
	if (metric->companion)
		snprintf(beside, sizeof beside, ", %s %s",
			 quantity_of(amounts->beside, metric->unit).text, metric->companion);
	AUTO_FREE char *calls = describe_calls(metric, amounts->total, amounts->calls.entered);
	if (amounts->calls.entered && !metric_is_calls(metric))
		snprintf(beside, sizeof beside, ", %s", calls);
	bool waits = *stack->state && strcmp(stack->state, "running") != 0;
	AUTO_FREE char *title =
		xasprintf("#%zu  %s%s, %s %s%s%s%s%s%s", number,
			  quantity_percent(metric_percent(metric, amounts->total)).text, margin,
			  quantity_of(amounts->total, metric->unit).text, metric->name, beside,
			  *stack->thread ? ", thread " : "", stack->thread,
			  waits ? ", waiting in " : "", waits ? stack->state : "");
	fputs(terminal_style(&report->terminal, STYLE_BOLD), report->terminal.out);
	terminal_note(&report->terminal, NULL, "%s", title);
	fputs(terminal_style(&report->terminal, STYLE_PLAIN), report->terminal.out);
}

static void print_frame(const struct report *report, const struct row *frame, int name_width,
			int position_width)
{
	const struct terminal *terminal = &report->terminal;
	AUTO_FREE char *position = row_position(frame), *source = row_source(report, frame);
	terminal_pad(terminal, GAP);
	int used = print_function(report, frame->function,
				  terminal->width == UNLIMITED ? UNLIMITED : name_width);
	if (*position) {
		terminal_pad(terminal, MAX(name_width - used, 0) + GAP);
		used = terminal_print(terminal, position, STYLE_POSITION, position_width,
				      CUT_START);
	}
	int room = terminal->width - name_width - position_width - 3 * GAP;
	if (*source) {
		bool wraps = room < LEAST_SOURCE;
		fputs(wraps ? "\n" : "", terminal->out);
		terminal_pad(terminal, wraps ? SOURCE_INDENT : position_width - used + GAP);
		terminal_print(terminal, source, STYLE_PLAIN,
			       wraps ? terminal->width - SOURCE_INDENT : room, CUT_END);
	}
	fputc('\n', terminal->out);
}

static void print_frames(const struct report *report, const struct stacks *stacks,
			 const struct whole_stack *stack)
{
	int name_width = 0, position_width = 0, room = report->terminal.width - 2 * GAP;
	for (uint32_t level = 0; level < stack->depth; level++) {
		const struct row *frame = &stacks->frames.items[stack->frames[level]];
		AUTO_FREE char *position = row_position(frame);
		name_width = MAX(name_width, MIN(function_columns(frame->function), NAME_COLUMN));
		position_width = MAX(position_width, MIN(text_columns(position), room / 2));
	}
	name_width = MIN(name_width, room - position_width);

	for (uint32_t level = 0, end; level < stack->depth; level = end) {
		for (end = level + 1;
		     end < stack->depth && stack->frames[end] == stack->frames[level];)
			end++;
		print_frame(report, &stacks->frames.items[stack->frames[level]], name_width,
			    position_width);
		if (end - level > 1)
			terminal_note(&report->terminal, NULL, "  (that frame %u times)",
				      end - level);
	}
}

static void print_stacks(const struct report *report, const struct stacks *stacks,
			 const struct request *request)
{
	size_t count = request->is_random && request->count != SIZE_MAX
			       ? request->count
			       : MIN(request->count, stacks->list.count);
	srand48((long)scramble(request->seed ?: (size_t)time(NULL) << 24 ^ (size_t)getpid()));
	AUTO_FREE bool *is_shown = xcalloc(stacks->frames.count, sizeof *is_shown);
	ARRAY(struct row) shown = { 0 };
	for (size_t i = 0; i < count && !ferror(report->terminal.out); i++) {
		const struct whole_stack *stack =
			request->is_random ? stacks_at(stacks, drand48()) : &stacks->list.items[i];
		fputs(i ? "\n" : "", report->terminal.out);
		print_title(report, stack, i + 1);
		print_frames(report, stacks, stack);
		for (const uint32_t *frame = stack->frames; frame < stack->frames + stack->depth;
		     frame++) {
			if (!is_shown[*frame])
				ARRAY_PUSH(shown, stacks->frames.items[*frame]);
			is_shown[*frame] = true;
		}
	}
	if (!request->is_random && count < stacks->list.count)
		terminal_note(&report->terminal, NULL, "(%s more; -n 0 shows all)",
			      quantity_of((int64_t)(stacks->list.count - count), "count").text);
	rows_print_source_notes(report, shown.items, shown.count);
	free(shown.items);
}

static bool show_stacks(const struct reading *reading, const struct selection *selection,
			struct error *err)
{
	(void)err;
	struct request request = *(struct request *)reading->request;
	AUTO(report_free)
	struct report report =
		report_create(&reading->options, selection, SET_IDLE_THREADS_ASIDE, stdout);
	AUTO(stacks_free) struct stacks stacks = stacks_compute(report.profile, &report.metric);
	report_print_header(&report, false);
	if (stacks.list.count)
		print_stacks(&report, &stacks, &request);
	else
		report_print_nothing(&report);
	return true;
}

static const struct reading_command command = {
	.name = "stacks",
	.help = "Usage: sleepy stacks [OPTION...] FILE...\n"
		"\n"
		"Shows the heaviest whole stacks, innermost frame first, with their source lines.\n"
		"\n"
		"  -n, --top N             how many; 0 shows all (default: 5)\n"
		"  --random                draw them by their weight, as if the program had been\n"
		"                          paused at random moments\n"
		"  --seed N                the same, with a draw that can be repeated\n",
	.example = "  sleepy stacks -n 10 --random app.pb.gz\n",
	.short_options = "n:",
	.long_options = (const struct option[]){ { "random", no_argument, NULL, 'r' },
						 { "seed", required_argument, NULL, 's' },
						 { "top", required_argument, NULL, 'n' },
						 { 0 } },
	.apply = apply_option,
	.show = show_stacks,
};

int command_stacks(int argc, char **argv)
{
	struct request request = { .count = USUAL_STACKS };
	return reading_main(&command, &request, argc, argv);
}
