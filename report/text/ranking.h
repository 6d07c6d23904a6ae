/* report/text/ranking.h: the text of `sleepy report`. */
#pragma once
#include "report/data/rows.h"

/* The header, the rows of `list`, which are the first of `count`, and what follows from them. */
void ranking_print(const struct report *report, struct row_list list, size_t count, bool are_sites,
		   bool fits_screen);
/* Prints the top of the default report of the profile at `path`. */
MUST_CHECK bool report_summary(const char *path, FILE *out, struct error *err);
