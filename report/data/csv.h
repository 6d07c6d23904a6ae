/* report/data/csv.h: text in CSV files. */
#pragma once
#include <stdio.h>

/* Prints one cell that a spreadsheet shows as text, never as a formula, and that is as harmless in
 * a terminal. */
void csv_print_text(const char *text, FILE *out);
