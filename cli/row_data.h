/* cli/row_data.h: rows for programs to read: JSON and CSV, with the same values under the same
 * keys. */
#pragma once
#include "analysis/ranking.h"
#include "cli/scene.h"

/* Shares are of all the selected threads' time, so that they agree with the total in the header. */
struct row_list {
	const char *key; /* In JSON, the list's. With several lists, CSV's first column holds it. */
	enum grouping grouping;
	const struct row *rows;
	size_t count;
};

void rows_print_json(const struct scene *scene, const struct row_list *lists, size_t count);
/* The lists are of one grouping. */
void rows_print_csv(const struct scene *scene, const struct row_list *lists, size_t count);
