/* cli/row_text.h: rows of a ranking as a table that fits the terminal. */
#pragma once
#include "cli/row_data.h"

/* The columns of numbers that start a row. A narrow terminal gets only some. */
struct number_columns {
	int bar, amount, self, calls, per_call; /* Widths; 0 leaves a column out. */
	bool has_margin, has_companion;
	int width; /* Of all, with the gap that follows. */
};

/* The width of any number of calls; 0 if the profile has none. */
int calls_columns(const struct metric *metric);
/* What heads the metric's amounts. */
const char *amount_title(const struct metric *metric);

/* Leaves `room` columns free if it can. */
struct number_columns number_columns_fit(const struct scene *scene, int room);
void numbers_print_heading(const struct scene *scene, const struct number_columns *columns);
void numbers_print(const struct scene *scene, const struct number_columns *columns,
		   const struct row *row);

/* Prints a function's name in at most `limit` columns, and returns how many it took. */
int print_function(const struct scene *scene, const char *function, int limit);
int function_columns(const char *function);
/* `file:line`, or else `module+0xOFFSET`, or what is known of either. The caller frees it. */
NEVER_NULL char *row_place(const struct row *row);
/* The line's text without its indentation, or "". The caller frees it. */
NEVER_NULL char *row_source(const struct scene *scene, const struct row *row);

/* Prints a heading and the rows; fewer if they would take over `max_lines`. Returns how
 * many it printed. */
size_t rows_print(const struct scene *scene, const struct row_list *list, int max_lines);
/* Tells of the rows' source files that have changed or are gone. */
void rows_print_source_notes(const struct scene *scene, const struct row *rows, size_t count);
