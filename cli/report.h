/* cli/report.h: the numbers of `sleepy report`, and the forms in which it prints them. */
#pragma once
#include "analysis/ranking.h"

#include <stdio.h>

struct report {
	const struct profile *profile;
	struct metric metric;
	struct ranking ranking;
	size_t shown; /* How many of the rows to print. */
};

void report_print_text(const struct report *report, FILE *out);
void report_print_json(const struct report *report, FILE *out);
void report_print_csv(const struct report *report, FILE *out);
