/* attach/perf_engine.h: a perf event on one thread's CPU clock. At each tick the kernel copies the
 * thread's registers and the top of its stack to a buffer of ours; the thread gets no signal. */
#pragma once
#include "attach/snapshot.h"

enum { TAP_STACK_COPY = 32 * 1024 };

struct tap;

/* Call it first. Returns 0 if taps work on this thread, or else an errno. */
int taps_probe(int tid);
/* If not, as for an ordinary user, the ticks that fall in the kernel are dropped. */
bool taps_see_kernel(void);

/* NULL, with errno set, if the system refuses, as when locked memory has run out. With `at_once`
 * the first snapshot is of this moment, and tap_drain() starts the regular ones. */
struct tap *tap_open(int tid, int64_t period_ns, bool at_once);
void tap_close(struct tap *tap); /* Accepts NULL. */

/* Hands over the snapshots that have come, each for the length of the call. Returns how many more
 * were lost because the buffer was full. */
uint64_t tap_drain(struct tap *tap, void (*take)(void *context, const struct snapshot *snapshot),
		   void *context);

/* The time that the thread has been on a CPU since the tap was opened. */
int64_t tap_read_clock(const struct tap *tap);
