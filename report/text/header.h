/* report/text/header.h: the first lines of a view. */
#pragma once
#include "report/report.h"

/* Ends in an empty line. */
void report_print_header(const struct report *report, bool mentions_stalls);
/* In place of a view that would be empty. */
void report_print_nothing(const struct report *report);
