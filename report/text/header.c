#include "report/text/header.h"

#include "common/cleanup.h"
#include "report/episode_text.h"
#include "report/header.h"

#include <string.h>

enum { COMMAND_COLUMNS = 200 };

static void print_command(const struct terminal *terminal, const struct header *header)
{
	const char *more = header->other_commands;
	int room = MIN(terminal->width - LABEL_COLUMNS, COMMAND_COLUMNS);
	terminal_pad(terminal, LABEL_COLUMNS - terminal_print(terminal, "Command:", STYLE_DIM,
							      LABEL_COLUMNS, CUT_END));
	room -= terminal_print(terminal, header->command, STYLE_BOLD, room - (int)strlen(more),
			       CUT_END);
	terminal_print(terminal, more, STYLE_PLAIN, room, CUT_END);
	fputc('\n', terminal->out);
}

void report_print_header(const struct report *report, bool mentions_stalls)
{
	AUTO(header_free) struct header header = header_create(report);
	if (header.command)
		print_command(&report->terminal, &header);
	ARRAY_FOREACH(line, header.lines) {
		AUTO_FREE char *label = xasprintf("%s:", line->label);
		terminal_note(&report->terminal, label, "%s", line->text);
	}
	AUTO_FREE char *stall = mentions_stalls ? stall_sentence(report) : NULL;
	if (stall)
		terminal_note(&report->terminal, "Stall:", "%s", stall);
	fputc('\n', report->terminal.out);
}

void report_print_nothing(const struct report *report)
{
	const struct selection *selection = report->selection;
	terminal_note(&report->terminal, NULL, "%s",
		      selection->profile == selection->loaded
			      ? "The profile holds no stacks for this metric."
			      : "The filters leave no stacks for this metric.");
}
