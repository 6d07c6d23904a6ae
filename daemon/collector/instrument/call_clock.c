#include "daemon/collector/instrument/call_clock.h"

#include "common/clock.h"

#define SHORTEST_BASELINE_NS MILLISECOND_NS

struct instant {
	int64_t ticks, time_ns;
};

static struct instant first;

/* Of several tries, the one that was least interrupted. */
static struct instant read_both_clocks(void)
{
	enum { TRIES = 5 };
	struct instant best = { 0, 0 };
	int64_t least_ticks = INT64_MAX;
	for (int i = 0; i < TRIES; i++) {
		int64_t before = cpu_counter(), time_ns = clock_ns(CLOCK_MONOTONIC),
			ticks = cpu_counter() - before;
		if (ticks < least_ticks)
			best = (struct instant){ before + ticks / 2, time_ns };
		least_ticks = MIN(least_ticks, ticks);
	}
	return best;
}

void call_clock_start(void)
{
	if (!first.time_ns)
		first = read_both_clocks();
}

struct call_clock_reading call_clock_read(const struct call_header *header, int64_t time_ns)
{
	struct call_clock_reading reading = { time_ns, 1 };
	if (header->clock == CALL_CLOCK_CPU_COUNTER) {
		struct instant now;
		do
			now = read_both_clocks();
		while (now.time_ns - first.time_ns < SHORTEST_BASELINE_NS);
		reading.tick_ns = (double)(now.time_ns - first.time_ns) /
				  (double)MAX(1, now.ticks - first.ticks);
		reading.ticks =
			now.ticks - (int64_t)((double)(now.time_ns - time_ns) / reading.tick_ns);
	}
	reading.ticks = header->stopped_at ?: (int64_t)((uint64_t)reading.ticks - header->skipped);
	return reading;
}

const char *call_clock_name(const struct call_header *header)
{
	return header->clock == CALL_CLOCK_CPU_COUNTER ? CPU_COUNTER_NAME : "monotonic";
}
