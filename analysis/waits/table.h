/* analysis/waits/table.h: the lines that wait, and the lines that they wait for, from a profile of
 * waits (see derive.h). Everything borrows from that profile, unless it is said to be new. */
#pragma once
#include "analysis/ranking.h"

struct wait_row {
	struct row place; /* The innermost line of the user's own, with the row's totals. */
	const char *kind;
	const char *object; /* Empty if it has none, and NULL for `objects` of them. */
	size_t objects;
	bool is_for_work;
	int64_t unknown, inferred; /* Parts of the total, by what is known of their cause. */
	ARRAY(uint32_t) samples;
};

struct wait_table {
	ARRAY(struct wait_row) rows; /* Largest first, and those that wait for work last. */
};

/* A line that waits on more than `most_objects` gets one row for all of them. */
struct wait_table wait_table_create(const struct profile *waits, const struct metric *metric,
				    size_t most_objects);
void wait_table_free(struct wait_table *table);

/* A new profile of the stacks that the other side had during the row's waits. With
 * `only_differing`, they lack the outer frames that the waiter has too. */
struct profile *wait_row_causes(const struct profile *waits, const struct wait_row *row,
				bool only_differing);
/* The names of the functions that lead to the row's line in its heaviest stack, innermost first.
 * Returns how many there are. */
size_t wait_row_callers(const struct profile *waits, const struct metric *metric,
			const struct wait_row *row, const char **names, size_t most);
/* A new profile of the stacks that waited while the other side was in that line, which may be
 * another profile's. Waits for work are left out. */
struct profile *waiters_of_line(const struct profile *waits, const struct row *line);
