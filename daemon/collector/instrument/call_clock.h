/* daemon/collector/instrument/call_clock.h: the clock of a client's call table, in the collector's
 * nanoseconds. */
#pragma once
#include "common/protocol/call_table.h"

struct call_clock_reading {
	int64_t ticks; /* What the table's clock showed. */
	double tick_ns;
};

/* The longer ago the first call was, the better the CPU counter's rate is known. */
void call_clock_start(void);
/* `time_ns` is CLOCK_MONOTONIC, now or a moment ago. */
struct call_clock_reading call_clock_read(const struct call_header *header, int64_t time_ns);
const char *call_clock_name(const struct call_header *header);
