#include "report/data/data.h"

#include "report/data/csv.h"

enum { REAL_DIGITS = 8, JSON_STYLE = JSON_ENSURE_ASCII | JSON_REAL_PRECISION(REAL_DIGITS) };

/* jansson writes a few bytes at a time, and locking the stream for each would take the longest. */
static int write_piece(const char *piece, size_t size, void *out)
{
	fwrite_unlocked(piece, 1, size, out);
	return 0;
}

static void print_value(const json_t *value, size_t flags, FILE *out)
{
	json_dump_callback(value, write_piece, out, JSON_STYLE | flags);
}

void data_print_json(json_t *header, const struct data_list *lists, size_t count, FILE *out)
{
	fputc('{', out);
	print_value(header, JSON_EMBED, out);
	json_decref(header);
	for (const struct data_list *list = lists; list < lists + count; list++) {
		fprintf(out, ", \"%s\": [", list->key);
		for (size_t i = 0; i < list->count; i++) {
			json_t *row = list->row_at(list->context, i);
			fputs(i ? ",\n  " : "\n  ", out);
			print_value(row, 0, out);
			json_decref(row);
		}
		fputs("\n]", out);
	}
	fputs("}\n", out);
}

enum csv_part { CSV_KEYS, CSV_VALUES };

static void print_csv_line(json_t *object, enum csv_part part, const char *first_cell, FILE *out)
{
	const char *separator = first_cell ? "," : "";
	fputs(first_cell ?: "", out);
	for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
		json_t *value = json_object_iter_value(at);
		fputs(separator, out);
		separator = ",";
		if (part == CSV_KEYS)
			csv_print_text(json_object_iter_key(at), out);
		else if (json_is_string(value))
			csv_print_text(json_string_value(value), out);
		else if (!json_is_null(value))
			print_value(value, JSON_ENCODE_ANY, out);
	}
	fputc('\n', out);
	json_decref(object);
}

void data_print_csv(json_t *any_row, const struct data_list *lists, size_t count, FILE *out)
{
	print_csv_line(any_row, CSV_KEYS, count > 1 ? "list" : NULL, out);
	for (const struct data_list *list = lists; list < lists + count; list++)
		for (size_t i = 0; i < list->count; i++)
			print_csv_line(list->row_at(list->context, i), CSV_VALUES,
				       count > 1 ? list->key : NULL, out);
}
