/* daemon/collector/offcpu/run_queue.h: a thread's waits for a CPU. Nothing shows their stacks, so
 * they are sorted into those after a wake-up and those after a preemption. */
#pragma once
#include "daemon/collector/target/thread.h"

/* Takes a new reading of the thread's schedule, and sorts the waits if they are worth it. */
void run_queue_take_schedule(struct thread *thread, const struct schedule *schedule);
void run_queue_sort_waits(struct thread *thread); /* Whatever they are worth. */
/* A thread's schedule goes with it. If the last poll is long ago, it is taken to have been
 * preempted since as much as its stratum is. */
void run_queue_estimate_rest(struct thread *thread, int64_t end_ns);
