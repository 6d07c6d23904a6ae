/* Lines are paired within their function, and what is left over across functions. */
#include "analysis/diff/align.h"
#include "analysis/diff/guess.h"
#include "analysis/diff/pairing.h"
#include "analysis/diff/twins.h"
#include "common/cleanup.h"

static void set_partner(struct table_line *line, struct table_line *partner, int64_t other_line,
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
	set_partner(old, new, new->line, pairing);
	set_partner(new, old, old->line, pairing);
}

static void pair_unchanged(const struct table_function *one, const struct table_function *other)
{
	ARRAY_FOREACH(line, one->lines)
		set_partner(*line, other ? table_line_at(other, (*line)->line) : NULL,
			    (*line)->line, DIFF_SAME);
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
			ARRAY_PUSH(known,
				   (struct aligned_line){
					   .print = &all[next],
					   .is_sampled = table_line_at(function, all[next].line),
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
		struct table_line *old_line = table_line_at(old, a->line),
				  *new_line = table_line_at(new, b->line);
		set_partner(old_line, new_line, b->line, pairing);
		set_partner(new_line, old_line, a->line, pairing);
	}
	free(before.items);
	free(after.items);
	return is_aligned;
}

static void pair_by_guess(struct table_line *old, const struct table_function *new, int64_t shift,
			  bool text_was_compared)
{
	/* Code without a line stays together. */
	struct table_line *other = table_line_at(new, old->line ? old->line + shift : 0);
	if (other && !other->is_paired && !old->is_paired && !old->line == !other->line &&
	    !(text_was_compared && print_of(old) && print_of(other)))
		join(old, other, old->line ? DIFF_GUESSED : DIFF_SAME);
}

/* Where two lines would land on one, that which moved with its function wins. */
static void pair_by_place(const struct table_function *old, const struct table_function *new,
			  bool text_was_compared)
{
	AUTO_FREE int64_t *shifts = guess_shifts(old, new);
	for (size_t i = 0; i < old->lines.count; i++)
		if (shifts[i] == shift_of_start(old, new))
			pair_by_guess(old->lines.items[i], new, shifts[i], text_was_compared);
	for (size_t i = 0; i < old->lines.count; i++)
		pair_by_guess(old->lines.items[i], new, shifts[i], text_was_compared);
}

static void pair_within(const struct table_function *old, const struct table_function *new)
{
	bool is_same_build = !old->may_be_rebuilt && !new->may_be_rebuilt;
	bool is_same_text = is_same_source(old->print, new->print);
	/* An old binary that is run beside the new source gets that source's fingerprints. */
	bool is_as_built = is_same_text && old->print->age == SOURCE_AGE_AS_BUILT &&
			   new->print->age == SOURCE_AGE_AS_BUILT &&
			   old->start_line == new->start_line;
	if (is_same_build || is_as_built) {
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
