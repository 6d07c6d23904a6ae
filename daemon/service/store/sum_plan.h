/* daemon/service/store/sum_plan.h: which of a user's sums are out of date, and which are missing.
 */
#pragma once
#include "common/key_set.h"
#include "daemon/service/store/stock.h"
#include "formats/sum_name.h"

#include <stdio.h>

/* The sums that the windows of a stock could have. */
struct sum_plan {
	ARRAY(struct listed_file) windows; /* By path; those are lent. */
	sum_places places;
	struct key_set paths; /* Of the places. */
};

struct sum_plan sum_plan_of(const struct stock *stock);
void sum_plan_free(struct sum_plan *plan);
bool sum_plan_has(const struct sum_plan *plan, const char *path);

/* Sums are wanted for the hours and days that end between the first two. */
struct sum_wishes {
	int64_t after_unix_ns, before_unix_ns;
	const struct key_set *failed; /* Paths that are not to be tried. */
};

/* Writes the jobs for the missing ones, the newest first. A job is these strings, each ending in
 * NUL: the user's id, the sum's path, its windows' paths, and an empty one. Returns false if there
 * are more than it is worth listing at once. */
bool sum_plan_print_jobs(const struct sum_plan *plan, const struct stock *stock,
			 struct sum_wishes wishes, FILE *out);
