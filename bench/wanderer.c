/* wanderer THREADS DEPTH STACKS SECONDS: the threads share so much CPU time, each going down that
 * deep by one of so many paths. Prints the kilobytes resident while all of them are still there. */
#include "common/clock.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long depth, stacks;
static int64_t cpu_ns;
static pthread_barrier_t barrier;

/* Each bit of the path chooses one of two lines. */
__attribute__((noinline)) static long go_down(long left, long path)
{
	if (left == 0) {
		for (volatile int i = 0; i < 200000; i++)
			continue;
		return 0;
	}
	volatile long result;
	if (path % 2)
		result = go_down(left - 1, path / 2) + 1;
	else
		result = go_down(left - 1, path >> 1) * 3;
	return result;
}

static void *wander(void *unused)
{
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < cpu_ns)
		go_down(depth, random() % stacks);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return unused;
}

static long resident_kilobytes(void)
{
	FILE *totals = fopen("/proc/self/smaps_rollup", "r");
	char line[256] = "";
	while (totals && fgets(line, sizeof line, totals) && strncmp(line, "Rss:", 4) != 0)
		continue;
	if (totals)
		fclose(totals);
	return strtol(line + 4, NULL, 10);
}

int main(int argc, char **argv)
{
	if (argc != 5)
		return 2;
	long threads = strtol(argv[1], NULL, 10);
	depth = strtol(argv[2], NULL, 10);
	stacks = strtol(argv[3], NULL, 10);
	cpu_ns = (int64_t)(strtod(argv[4], NULL) * SECOND_NS) / threads;
	pthread_barrier_init(&barrier, NULL, threads + 1);
	for (pthread_t thread; threads > 0; threads--)
		if (pthread_create(&thread, NULL, wander, NULL) != 0)
			return 1;
	pthread_barrier_wait(&barrier);
	printf("%ld\n", resident_kilobytes());
	return 0;
}
