/* report/data/waits.h: the table of waits as JSON or CSV. */
#pragma once
#include "analysis/waits/table.h"
#include "report/data/rows.h"

/* The first `count` rows. */
void waits_print_data(const struct report *report, const struct wait_table *table, size_t count,
		      enum output_format format);
