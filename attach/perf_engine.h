/* attach/perf_engine.h: a perf event on one thread's CPU clock. At each tick the kernel copies the
 * thread's registers and the top of its stack to a buffer of ours; the thread gets no signal. */
#pragma once
#include "attach/snapshot.h"

enum { PERF_STACK_COPY = 32 * 1024 };

struct perf_event;

/* Call it first. Returns 0 if perf events work on this thread, or else an errno. */
int perf_engine_check(int tid);
/* If not, as for an ordinary user, the ticks that fall in the kernel are dropped. */
bool perf_engine_sees_kernel(void);

/* NULL, with errno set, if the system refuses, as when locked memory has run out. With `at_once`
 * the first snapshot is of this moment, and perf_event_drain() starts the regular ones. */
struct perf_event *perf_event_open(int tid, int64_t period_ns, bool at_once);
void perf_event_close(struct perf_event *perf_event); /* Accepts NULL. */

/* Hands over the snapshots that have come, each for the length of the call. Returns how many more
 * were lost because the buffer was full. */
uint64_t perf_event_drain(struct perf_event *perf_event,
			  void (*take)(void *context, const struct snapshot *snapshot),
			  void *context);

/* The time that the thread has been on a CPU since the perf event was opened. */
int64_t perf_event_read_clock(const struct perf_event *perf_event);
