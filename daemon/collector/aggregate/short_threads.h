/* daemon/collector/aggregate/short_threads.h: the samples of brief threads, weighed together
 * against the sum of their clocks.
 *
 * Most brief threads get no sample at all. On a busy machine they get fewer than their share, as
 * they tend to start just after a kernel tick. So those of one kind are reckoned as one. */
#pragma once
#include "daemon/collector/aggregate/row.h"

struct thread_group;

struct short_thread_time {
	struct interval when;
	int64_t start_up_ns, cpu_ns, runnable_ns, blocked_ns;
	int64_t poll_ns; /* Between polls of a thread that the budget has thinned; or 0. */
	/* Time off the CPU of threads that only slept, which is blocked time too, and of those that
	 * were preempted as well. The first show how much of the second went to sleeps. */
	struct off_cpu {
		int64_t time_ns, sleeps, preemptions;
	} plain, mixed;
};

/* Both take their own references. `key` says which thread; `time_ns` is the nominal weight. The
 * second ignores the key's stack and state. */
void short_threads_add_sample(struct thread_group **short_threads, const struct row_key *key,
			      int64_t count, int64_t time_ns, struct interval when);
void short_threads_add_time(struct thread_group **short_threads, const struct row_key *key,
			    struct short_thread_time time, int64_t period_ns);

/* Turns the groups that hold time enough for so many samples into rows, and
 * frees them. */
void short_threads_reconcile(struct thread_group **short_threads, struct row **rows,
			     int64_t least_samples);
