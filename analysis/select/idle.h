/* analysis/select/idle.h: threads that only sat idle, whose wall time would drown that of the
 * others.
 *
 * Such a thread hardly ran, and either waited for other threads and processes or stayed parked in
 * one place. A thread that waits for a lock or a disk is at work, and so is a program's own main
 * thread, or one that others wait for, unless it waits for others itself. */
#pragma once
#include "analysis/select/metric.h"

struct idle_id {
	int64_t pid, tid;
};

struct idle_threads {
	size_t count;
	int64_t total;
	/* Of the one that sat longest. Borrowed from the profile. */
	const char *name, *state;
	bool are_alike; /* In name and state. */

	struct idle_id *ids; /* Private. */
};

/* Finds none unless the metric is wall time beside cpu time. Never finds all threads. */
struct idle_threads idle_threads_find(const struct profile *profile, const struct metric *metric);
bool idle_threads_hold(const struct idle_threads *idle, const struct sample *sample);
/* A new profile without their samples. It may be any part of the one they were found in. */
struct profile *idle_threads_remove(const struct idle_threads *idle, const struct profile *profile);
void idle_threads_free(struct idle_threads *idle);
