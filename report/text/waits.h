/* report/text/waits.h: the table of waits, each row with the other side's lines below it. */
#pragma once
#include "analysis/waits/table.h"
#include "report/report.h"

void waits_print_text(const struct report *report, const struct wait_table *table,
		      size_t top); /* With 0, a screen. */
