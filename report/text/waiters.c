#include "report/text/waiters.h"

#include <string.h>

enum { OF_FIRST_ROW = 4, OF_OTHER_ROWS = 1, LEAST_PERCENT = 10, INDENT = 8 };
#define OPENING "waited for "

/* The share that it starts with differs, but the same waiter again is no news. */
static bool repeats(const struct waiter_notes *notes, size_t row)
{
	const char *own = notes->of[row].count ? strchr(notes->of[row].items[0], ' ') : NULL;
	for (size_t earlier = 0; own && earlier < row; earlier++)
		if (notes->of[earlier].count &&
		    strcmp(strchr(notes->of[earlier].items[0], ' '), own) == 0)
			return true;
	return false;
}

struct waiter_notes waiter_notes_create(const struct report *report, const struct row *rows,
					size_t count)
{
	struct waiter_notes notes = { 0 };
	for (size_t i = 0; i < MIN(count, ROWS_WITH_WAITERS); i++) {
		if (metric_percent(&report->metric, rows[i].total) >= LEAST_PERCENT)
			notes.of[i] =
				waiter_phrases(report, &rows[i], i ? OF_OTHER_ROWS : OF_FIRST_ROW);
		if (repeats(&notes, i)) {
			phrase_list_free(&notes.of[i]);
			notes.of[i] = (phrase_list){ 0 };
		}
	}
	return notes;
}

void waiter_notes_free(struct waiter_notes *notes)
{
	for (size_t i = 0; i < ROWS_WITH_WAITERS; i++)
		phrase_list_free(&notes->of[i]);
}

size_t waiter_notes_count(const struct waiter_notes *notes, size_t row)
{
	return notes && row < ROWS_WITH_WAITERS ? notes->of[row].count : 0;
}

void waiter_notes_print(const struct waiter_notes *notes, size_t row,
			const struct terminal *terminal)
{
	for (size_t i = 0; i < waiter_notes_count(notes, row); i++) {
		int room = terminal->width - INDENT - (int)strlen(OPENING);
		terminal_pad(terminal, INDENT + (i ? (int)strlen(OPENING) : 0));
		if (!i)
			terminal_print(terminal, OPENING, STYLE_DIM, terminal->width - INDENT,
				       CUT_END);
		terminal_print(terminal, notes->of[row].items[i], STYLE_DIM, MAX(room, 0), CUT_END);
		fputc('\n', terminal->out);
	}
}
