/* daemon/service/store/sweep.h: deletes the windows that the store should no longer hold. It waits
 * for the disk.
 */
#pragma once
#include <stdint.h>

struct sweep_limits {
	int64_t age_ns, bytes; /* 0 for no limit. */
};

struct sweep_result {
	int64_t files, bytes; /* What is left. */
	int64_t deleted, undeletable;
};

/* A window's age counts from when it was written. For size, the oldest window of the user who has
 * most goes first, so that nobody can push out another's. */
struct sweep_result sweep_store(const char *folder, struct sweep_limits limits,
				int64_t now_unix_ns);
