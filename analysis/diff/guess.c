#include "analysis/diff/guess.h"

#include "common/cleanup.h"

#include <string.h>

enum { FARTHEST = 100, SHIFTS = 2 * FARTHEST + 1, ENOUGH_SAMPLES = 3 };

static const double busy_match = 1, rare_match = 0.2, same_callee = 1, cost_of_edit = 0.7;

int64_t shift_of_start(const struct table_function *old, const struct table_function *new)
{
	return old->start_line && new->start_line ? new->start_line - old->start_line : 0;
}

static bool is_busy(const struct table_line *line)
{
	return line->measure.variance > 0 &&
	       line->measure.sum * line->measure.sum >= ENOUGH_SAMPLES * line->measure.variance;
}

static bool call_the_same(const struct table_line *old, const struct table_line *new)
{
	return old->callee && new->callee &&strcmp(old->callee, new->callee) == 0;
}

static double worth_of(const struct table_line *old, const struct table_function *new,
		       int64_t shift)
{
	const struct table_line *other = old->line ? table_line_at(new, old->line + shift) : NULL;
	if (!other || !other->line)
		return 0;
	return (is_busy(old) && is_busy(other) ? busy_match : rare_match) +
	       (call_the_same(old, other) ? same_callee : 0);
}

/* One line's column in a search for the best path through the shifts (Viterbi's). */
struct step {
	size_t best_before;
	bool follows_edit[SHIFTS];
};

/* Of equally good shifts, the smallest. */
static size_t best_of(const double *worths)
{
	size_t best = FARTHEST;
	for (size_t away = 1; away <= FARTHEST; away++) {
		if (worths[FARTHEST + away] > worths[best])
			best = FARTHEST + away;
		if (worths[FARTHEST - away] > worths[best])
			best = FARTHEST - away;
	}
	return best;
}

/* Any line can be laid onto some other: that counts only if a neighbour or its callee agrees. */
static void drop_lone_shifts(const struct table_function *old, const struct table_function *new,
			     int64_t *shifts)
{
	for (size_t first = 0, end; first < old->lines.count; first = end) {
		double worth = 0;
		for (end = first; end < old->lines.count && shifts[end] == shifts[first]; end++)
			worth += worth_of(old->lines.items[end], new, shifts[end]);
		for (size_t i = first; i < end && worth <= busy_match; i++)
			shifts[i] = first ? shifts[first - 1] : shift_of_start(old, new);
	}
}

int64_t *guess_shifts(const struct table_function *old, const struct table_function *new)
{
	size_t count = old->lines.count;
	int64_t least = shift_of_start(old, new) - FARTHEST;
	AUTO_FREE struct step *steps = xcalloc(count, sizeof *steps);
	double worths[SHIFTS];
	for (size_t at = 0; at < SHIFTS; at++)
		worths[at] = at == FARTHEST ? 0 : -cost_of_edit;
	for (size_t i = 0; i < count; i++) {
		steps[i].best_before = best_of(worths);
		double after_edit = worths[steps[i].best_before] - cost_of_edit;
		for (size_t at = 0; at < SHIFTS; at++) {
			steps[i].follows_edit[at] = after_edit > worths[at];
			worths[at] = MAX(worths[at], after_edit) +
				     worth_of(old->lines.items[i], new, least + (int64_t)at);
		}
	}

	int64_t *shifts = xcalloc(count, sizeof *shifts);
	for (size_t i = count, at = best_of(worths); i--;) {
		shifts[i] = least + (int64_t)at;
		if (steps[i].follows_edit[at])
			at = steps[i].best_before;
	}
	drop_lone_shifts(old, new, shifts);
	return shifts;
}
