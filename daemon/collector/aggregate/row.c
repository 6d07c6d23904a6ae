#include "daemon/collector/aggregate/row.h"

#include "daemon/collector/code/call_filter.h"

struct origin *origin_create(int pid, const char *program, const char *labels)
{
	struct origin origin = { .references = 1,
				 .pid = pid,
				 .program = xstrdup(program),
				 .labels = xstrdup(labels),
				 .command = xstrdup("") };
	return xmemdup(&origin, sizeof origin);
}

void origin_set_command(struct origin *origin, const char *command)
{
	free(origin->command);
	origin->command = xstrdup(command);
}

void origin_hold(struct origin *origin)
{
	origin->references++;
}

void origin_release(struct origin *origin)
{
	if (!origin || --origin->references > 0)
		return;
	free(origin->program);
	free(origin->labels);
	free(origin->command);
	function_filter_free(origin->filter);
	free(origin);
}

struct row *rows_find(struct row *rows, const struct row_key *key)
{
	struct row *row;
	HASH_FIND(hh, rows, key, sizeof *key, row);
	return row;
}

struct row *rows_find_or_add(struct row **rows, const struct row_key *key)
{
	struct row *row = rows_find(*rows, key);
	if (row)
		return row;
	row = xcalloc(1, sizeof *row);
	row->key = *key;
	stack_hold(key->stack);
	label_set_hold(key->labels);
	wait_tags_hold(&key->tags);
	origin_hold(key->origin);
	HASH_ADD(hh, *rows, key, sizeof *key, row);
	return row;
}

struct row *rows_add(struct row **rows, const struct row_key *key, struct values values,
		     struct interval when)
{
	if (values_are_zero(values) && key->kind != SAMPLE_HEAP)
		return NULL;
	struct row *row = rows_find_or_add(rows, key);
	for (int i = 0; i < MAX_VALUES; i++)
		row->values.of[i] = value_is_level(key->kind, i)
					    ? values.of[i]
					    : add_saturating(row->values.of[i], values.of[i]);
	row->extent = interval_hull(row->extent, when);
	return row;
}

static void free_row(struct row *row)
{
	stack_release(row->key.stack);
	label_set_release(row->key.labels);
	wait_tags_release(&row->key.tags);
	origin_release(row->key.origin);
	free(row);
}

void rows_remove(struct row **rows, struct row *row)
{
	HASH_DEL(*rows, row);
	free_row(row);
}

void rows_free(struct row **rows)
{
	HASH_FREE_ALL(*rows, free_row);
}
