/* An event loop that answers in a millisecond, but now and then takes far longer. That is a small
 * share of its time, and all of its worst latency. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { REQUESTS = 1500, KEYS_PER_REQUEST = 1000 };

static unsigned *keys;
static size_t key_count, sorted_count;

static double seconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int compare(const void *left, const void *right)
{
	unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
	return (a > b) - (a < b);
}

__attribute__((noinline)) static unsigned digest(unsigned key)
{
	for (int round = 0; round < 600; round++)
		key = (key ^ key >> 15) * 2654435761U;
	return key;
}

__attribute__((noinline)) static void answer(void)
{
	for (int i = 0; i < KEYS_PER_REQUEST; i++, key_count++)
		keys[key_count] = digest(key_count);
	if (key_count - sorted_count > 420 * KEYS_PER_REQUEST) {
		qsort(keys, key_count, sizeof *keys, compare); /* SITE:rebuild */
		sorted_count = key_count;
	}
}

int main(void)
{
	keys = calloc((size_t)REQUESTS * KEYS_PER_REQUEST, sizeof *keys);
	double start = seconds();
	for (int request = 0; keys && request < REQUESTS; request++) {
		poll(NULL, 0, 2);
		double before = seconds();
		answer();
		if (seconds() - before > 0.03)
			fprintf(stderr, "slow from %.3f to %.3f\n", before - start,
				seconds() - start);
	}
	free(keys);
	return 0;
}
