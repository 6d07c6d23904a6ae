/* report/data/data.h: lists of rows for programs to read, as JSON or as CSV. A failure to write
 * shows in ferror(out). */
#pragma once
#include <jansson.h>
#include <stdio.h>

/* Rows are made one at a time: as one jansson tree, a large report would outweigh its profile. */
struct data_list {
	const char *key; /* In JSON, the list's. With several lists, CSV's first column holds it. */
	size_t count;
	json_t *(*row_at)(const void *context, size_t index); /* A new object of plain values. */
	const void *context;
};

/* One object, with the members of `header`, which it takes, and then the lists. */
void data_print_json(json_t *header, const struct data_list *lists, size_t count, FILE *out);
/* Takes `any_row`, whose keys head the columns. */
void data_print_csv(json_t *any_row, const struct data_list *lists, size_t count, FILE *out);
