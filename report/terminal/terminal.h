/* report/terminal/terminal.h: text for people: how wide it may be, and what it may use. */
#pragma once
#include "common/memory.h"

#include <stdio.h>

enum { UNLIMITED = 100000 }; /* Columns or lines. */

struct terminal {
	FILE *out;
	int width, height; /* Of a pipe or file, UNLIMITED, unless COLUMNS is set. */
	bool has_color;	   /* Not in a pipe, nor with NO_COLOR or TERM=dumb. */
	bool has_unicode;  /* Whether the locale is UTF-8. */
};

struct terminal terminal_of(FILE *out);

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_POSITION, STYLE_BAR, STYLE_WARNING };

/* What to print to begin a style, and with STYLE_PLAIN to end it. */
const char *terminal_style(const struct terminal *terminal, enum style style);
const char *terminal_glyph(const struct terminal *terminal, const char *unicode, const char *ascii);

/* The functions below take anybody's text, and spell out its control characters. */

int text_columns(const char *text);

enum cut { CUT_END, CUT_START };

/* Prints at most `limit` columns, marking what it cuts. Returns how many it printed. */
int terminal_print(const struct terminal *terminal, const char *text, enum style style, int limit,
		   enum cut cut);
void terminal_pad(const struct terminal *terminal, int columns); /* Accepts less than 0. */
/* A paragraph that is wrapped to the width, beside its label, if that is not NULL. */
PRINTF_LIKE(3)
void terminal_note(const struct terminal *terminal, const char *label, const char *format, ...);
enum { LABEL_COLUMNS = 10 };
