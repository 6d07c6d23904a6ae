/* report/header.h: what a view opens with, as text or in the page: the command, the totals, what is
 * missing, and hints at the cure. */
#pragma once
#include "report/report.h"

enum header_kind {
	HEADER_FACT,
	HEADER_NOTE, /* Something to beware of. */
	HEADER_IDLE, /* Names a flag, where the page has a picker. */
};

struct header_line {
	enum header_kind kind;
	const char *label;
	char *text; /* May hold anybody's text. */
};

struct header {
	const char *command;	 /* The profile's; NULL if it names none. */
	char other_commands[40]; /* Follows it. */
	ARRAY(struct header_line) lines;
};

struct header header_create(const struct report *report);
void header_free(struct header *header);
