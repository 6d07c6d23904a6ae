/* Lines are paired within their function, and what is left over across functions. */
#include "analysis/diff_align.h"
#include "analysis/diff_pairing.h"
#include "analysis/diff_twins.h"

#include <stdlib.h>

static void settle(struct table_line *line, struct table_line *partner, int64_t other_line,
		   enum diff_pairing pairing)
{
	if (!line)
		return;
	line->is_paired = true;
	line->partner = partner;
	line->other_line = other_line;
	line->pairing = pairing;
}

static void join(struct table_line *old, struct table_line *new, enum diff_pairing pairing)
{
	settle(old, new, new->line, pairing);
	settle(new, old, old->line, pairing);
}

static int compare_with_line(const void *number, const void *line)
{
	int64_t a = *(const int64_t *)number, b = (*(struct table_line *const *)line)->line;
	return (a > b) - (a < b);
}

static struct table_line *line_at(const struct table_function *function, int64_t number)
{
	struct table_line **found = bsearch(&number, function->lines.items, function->lines.count,
					    sizeof *found, compare_with_line);
	return found ? *found : NULL;
}

static void pair_unchanged(const struct table_function *one, const struct table_function *other)
{
	ARRAY_FOREACH(line, one->lines)
		settle(*line, other ? line_at(other, (*line)->line) : NULL, (*line)->line,
		       DIFF_SAME);
}

/* The function's sampled lines and their neighbours. */
static aligned_lines known_lines(const struct table_function *function)
{
	aligned_lines known = { 0 };
	size_t next = 0;
	ARRAY_FOREACH(line, function->lines) {
		const struct line_print *print = print_of(*line);
		if (!print)
			continue;
		const struct line_print *all = function->print->lines.items;
		size_t at = print - all;
		size_t end = MIN(at + FINGERPRINT_NEIGHBOURS + 1, function->print->lines.count);
		for (next = MAX(next, at - MIN(at, FINGERPRINT_NEIGHBOURS)); next < end; next++)
			ARRAY_PUSH(known, (struct aligned_line){
						  .print = &all[next],
						  .is_sampled = line_at(function, all[next].line),
					  });
	}
	return known;
}

static bool pair_by_text(const struct table_function *old, const struct table_function *new)
{
	aligned_lines before = known_lines(old), after = known_lines(new);
	bool is_aligned = before.count && after.count && align_lines(&before, &after);
	ARRAY_FOREACH(line, before) {
		if (!line->partner)
			continue;
		const struct line_print *a = line->print, *b = line->partner->print;
		enum diff_pairing pairing = a->line == b->line ? DIFF_SAME : DIFF_MOVED;
		if (a->hash != b->hash)
			pairing = DIFF_EDITED;
		struct table_line *old_line = line_at(old, a->line),
				  *new_line = line_at(new, b->line);
		settle(old_line, new_line, b->line, pairing);
		settle(new_line, old_line, a->line, pairing);
	}
	free(before.items);
	free(after.items);
	return is_aligned;
}

/* Holds as long as nothing was added or removed between the function's start and the line. */
static void pair_by_place(const struct table_function *old, const struct table_function *new,
			  bool text_was_compared)
{
	int64_t shift = old->start_line && new->start_line ? new->start_line - old->start_line : 0;
	ARRAY_FOREACH(line, old->lines) {
		int64_t place = 0; /* Code without a line stays together. */
		if ((*line)->line && __builtin_add_overflow((*line)->line, shift, &place))
			continue;
		struct table_line *other = line_at(new, place);
		if (!other || other->is_paired || (*line)->is_paired ||
		    (text_was_compared && print_of(*line) && print_of(other)))
			continue;
		join(*line, other, place ? DIFF_GUESSED : DIFF_SAME);
	}
}

static void pair_within(const struct table_function *old, const struct table_function *new)
{
	bool is_same_build = !old->may_be_rebuilt && !new->may_be_rebuilt;
	bool is_same_text = is_same_source(old->print, new->print);
	/* Equal text at other lines: the source was edited before the old program was recorded. */
	if (is_same_build || (is_same_text && old->start_line == new->start_line)) {
		pair_unchanged(old, new);
		pair_unchanged(new, old);
	} else {
		pair_by_place(old, new, !is_same_text && pair_by_text(old, new));
	}
}

/* A function that only one side sampled is still there if its file has not changed. */
static void place_unsampled(const struct table *table, const struct table *other)
{
	ARRAY_FOREACH(function, table->functions)
		if (!(*function)->partner &&
		    is_same_source((*function)->print,
				   fingerprints_find(&other->prints, (*function)->file)))
			pair_unchanged(*function, NULL);
}

void pair_lines(struct table *old, struct table *new)
{
	ARRAY_FOREACH(function, old->functions)
		if ((*function)->partner)
			pair_within(*function, (*function)->partner);
	place_unsampled(old, new);
	place_unsampled(new, old);

	twins index = twins_of(new);
	ARRAY_FOREACH(line, old->lines) {
		struct table_line *twin = (*line)->is_paired ? NULL : twins_find(&index, *line);
		if (twin)
			join(*line, twin, DIFF_MOVED);
	}
	free(index.items);
}
