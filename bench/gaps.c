/* gaps DEPTH: reads the clock in a tight loop, so many frames deep, and prints the nanoseconds that
 * go missing in each 4 ms: the time of one sample at 250 Hz, on top of the machine's own tick.
 * It takes the median of many such stretches, which a rare long interruption does not move. */
#include "common/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { STRETCHES = 50 };
#define STRETCH_NS (4 * MILLISECOND_NS)
#define SHORTEST_GAP_NS 500

static int64_t missing_ns[STRETCHES];

__attribute__((noinline)) static void measure(void)
{
	int64_t began = clock_ns(CLOCK_MONOTONIC), before = began;
	for (int64_t stretch = 0; stretch < STRETCHES; stretch = (before - began) / STRETCH_NS) {
		int64_t now = clock_ns(CLOCK_MONOTONIC);
		if (now - before >= SHORTEST_GAP_NS)
			missing_ns[stretch] += now - before;
		before = now;
	}
}

__attribute__((noinline)) static void go_down(long depth);

/* Two functions take turns, as an unwinder may have a short cut for plain recursion. */
__attribute__((noinline)) static void go_further(long depth)
{
	go_down(depth - 1);
}

static void go_down(long depth)
{
	if (depth > 0)
		go_further(depth - 1);
	else
		measure();
}

static int compare(const void *a, const void *b)
{
	int64_t difference = *(const int64_t *)a - *(const int64_t *)b;
	return difference < 0 ? -1 : difference > 0;
}

int main(int argc, char **argv)
{
	go_down(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
	qsort(missing_ns, STRETCHES, sizeof *missing_ns, compare);
	printf("%" PRId64 "\n", missing_ns[STRETCHES / 2]);
	return 0;
}
