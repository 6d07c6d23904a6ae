/* report/text/row_numbers.h: the numbers at the start of a row: share, margin, bar, amounts, self
 * time and calls. */
#pragma once
#include "analysis/ranking.h"
#include "report/report.h"

/* A narrow terminal gets only some. */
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
struct number_columns number_columns_fit(const struct report *report, int room);
void numbers_print_heading(const struct report *report, const struct number_columns *columns);
void numbers_print(const struct report *report, const struct number_columns *columns,
		   const struct row *row);
