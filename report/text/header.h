/* report/text/header.h: the first lines of a view. */
#pragma once
#include "report/report.h"

void report_print_header(const struct report *report); /* Ends in an empty line. */
/* In place of a view that would be empty. */
void report_print_nothing(const struct report *report);
