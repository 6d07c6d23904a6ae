#include "analysis/diff/twins.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

struct twin {
	uint32_t hash;
	struct table_line *line;
};

const struct line_print *print_of(const struct table_line *line)
{
	const struct line_print *print = file_print_find(line->function->print, line->line);
	return print && !print->is_disputed ? print : NULL;
}

bool is_same_source(const struct file_print *old, const struct file_print *new)
{
	return old && new && old->digest == new->digest && !old->is_mixed && !new->is_mixed &&
	       old->age != SOURCE_AGE_EDITED &&new->age != SOURCE_AGE_EDITED;
}

static int compare_hashes(const void *left, const void *right)
{
	const struct twin *a = left, *b = right;
	return (a->hash > b->hash) - (a->hash < b->hash);
}

twins twins_of(const struct table *new)
{
	twins index = { 0 };
	ARRAY_FOREACH(line, new->lines) {
		const struct line_print *print = print_of(*line);
		if (print && !(*line)->is_paired)
			ARRAY_PUSH(index, (struct twin){ print->hash, *line });
	}
	if (index.count)
		qsort(index.items, index.count, sizeof *index.items, compare_hashes);
	return index;
}

static const struct line_print *neighbour(const struct table_line *line, int step)
{
	const struct file_print *file = line->function->print;
	size_t at = print_of(line) - file->lines.items + step;
	return at < file->lines.count ? &file->lines.items[at] : NULL;
}

static bool is_twin(const struct table_line *old, const struct table_line *new)
{
	if (new->is_paired || is_same_source(old->function->print, new->function->print))
		return false;
	int equal = 0;
	for (int step = -FINGERPRINT_NEIGHBOURS; step <= FINGERPRINT_NEIGHBOURS; step++) {
		const struct line_print *a = neighbour(old, step), *b = neighbour(new, step);
		equal += step && a && b && a->hash == b->hash;
	}
	/* Braces and loop heads are alike everywhere, so another file needs more proof. */
	bool same_file = strcmp(text_base_name(old->function->file),
				text_base_name(new->function->file)) == 0;
	return equal >= (same_file ? 1 : FINGERPRINT_NEIGHBOURS);
}

static size_t first_with(const twins *index, uint32_t hash)
{
	size_t low = 0;
	for (size_t high = index->count; low < high;) {
		size_t middle = (low + high) / 2;
		if (index->items[middle].hash < hash)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct table_line *twins_find(const twins *index, const struct table_line *old)
{
	const struct line_print *print = print_of(old);
	if (!print)
		return NULL;
	struct table_line *found = NULL;
	for (size_t i = first_with(index, print->hash);
	     i < index->count && index->items[i].hash == print->hash; i++) {
		if (!is_twin(old, index->items[i].line))
			continue;
		if (found)
			return NULL;
		found = index->items[i].line;
	}
	return found;
}
