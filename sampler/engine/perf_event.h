/* sampler/engine/perf_event.h: a task-clock event that sends SIGPROF to one thread. A mapping, not
 * a descriptor, keeps it alive. Safe in signal context. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

bool perf_event_works(void);				 /* Takes a descriptor for a moment. */
void *perf_event_start(uint32_t tid, int64_t period_ns); /* NULL on failure. */
void perf_event_stop(void *page);
