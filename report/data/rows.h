/* report/data/rows.h: rows for programs to read: JSON and CSV, with the same values under the same
 * keys. */
#pragma once
#include "analysis/ranking.h"
#include "report/data/format.h"
#include "report/report.h"

#include <jansson.h>

struct row_list {
	const char *key; /* In JSON, the list's. With several lists, CSV's first column holds it. */
	enum grouping grouping;
	const struct row *rows;
	size_t count;
	const char *kind; /* For rows by a label: `label:KEY`. */
};

/* Shares are of all the selected threads' time, so that they agree with the total in the header.
 * For CSV, the lists are of one grouping. */
void rows_print_data(const struct report *report, enum output_format format,
		     const struct row_list *lists, size_t count);

json_t *warnings_as_json(const struct report *report);
