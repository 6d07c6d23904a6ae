/* report/text/waiters.h: the lines below the first sites that say who waited for them. */
#pragma once
#include "report/waiters.h"

enum { ROWS_WITH_WAITERS = 4 };

struct waiter_notes {
	phrase_list of[ROWS_WITH_WAITERS];
};

struct waiter_notes waiter_notes_create(const struct report *report, const struct row *rows,
					size_t count);
void waiter_notes_free(struct waiter_notes *notes);

/* These accept NULL, and any row. */
size_t waiter_notes_count(const struct waiter_notes *notes, size_t row);
void waiter_notes_print(const struct waiter_notes *notes, size_t row,
			const struct terminal *terminal);
