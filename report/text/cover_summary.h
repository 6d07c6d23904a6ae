/* report/text/cover_summary.h: coverage for people to read. */
#pragma once
#include "cover/lcov/counts.h"

#include <stdio.h>

/* A row for each file, and under it for each function: all of them, or only those with a line that
 * never ran. Sorts the counts. */
void cover_summary_print(FILE *out, struct counts *counts, bool shows_all);
