/* analysis/diff/guess.h: how far a function's lines have moved, where no fingerprints tell.
 *
 * An edit moves all the lines below it alike. So the guess is the one that, with the fewest edits,
 * lays the most sampled lines onto sampled lines, best of all onto ones that call the same. */
#pragma once
#include "analysis/diff/table.h"

/* Where the function's start has gone, which is the guess unless the samples speak against it. */
int64_t shift_of_start(const struct table_function *old, const struct table_function *new);
/* What to add to the number of each of old's lines. The caller frees it. */
int64_t *guess_shifts(const struct table_function *old, const struct table_function *new);
