/* report/text/rows.h: rows of a ranking as a table that fits the terminal. */
#pragma once
#include "report/data/rows.h"

/* Prints a function's name in at most `limit` columns, and returns how many it took. */
int print_function(const struct report *report, const char *function, int limit);
int function_columns(const char *function);
/* The line's text without its indentation, or "". The caller frees it. */
NEVER_NULL char *row_source(const struct report *report, const struct row *row);

/* Prints a heading and the rows; fewer if they would take over `max_lines`. Returns how
 * many it printed. */
size_t rows_print(const struct report *report, const struct row_list *list, int max_lines);
/* The same for sites, with who waited for the first ones. */
size_t rows_print_with_waiters(const struct report *report, const struct row_list *list,
			       int max_lines);
/* Tells of the rows' source files that have changed or are gone. */
void rows_print_source_notes(const struct report *report, const struct row *rows, size_t count);
