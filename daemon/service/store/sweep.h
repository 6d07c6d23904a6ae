/* daemon/service/store/sweep.h: deletes the windows that the store should no longer hold, and the
 * sums that held them. It waits for the disk. */
#pragma once
#include "daemon/service/store/sum_plan.h"

struct sweep_limits {
	int64_t age_ns, bytes; /* 0 for no limit. */
};

/* Whether a store of that size is well within its limit. */
static inline bool sweep_has_room(int64_t bytes, struct sweep_limits limits)
{
	return !limits.bytes || bytes < limits.bytes / 10 * 9;
}

struct sweep_result {
	int64_t files, bytes; /* What is left: the windows, and their size with that of the sums. */
	int64_t deleted, undeletable;
	bool has_more_jobs;
};

/* A window's age counts from when it was written. For size, the oldest window of the user who has
 * most goes first, so that nobody can push out another's. `jobs` gets the sums that are missing, as
 * from sum_plan_print_jobs(). */
struct sweep_result sweep_store(const char *folder, struct sweep_limits limits, int64_t now_unix_ns,
				struct sum_wishes wishes, FILE *jobs);
