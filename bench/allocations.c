/* allocations pairs: prints the nanoseconds that a profiler adds to a malloc and its free. The
 * machine drifts, so it goes back and forth between those and libc's own.
 * allocations hold CALLS BLOCKS: makes so many calls, of which it keeps so many blocks, and
 * waits for a line. */
#include "examples/truth.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { PAIRS = 100000, STRETCHES = 101, SIZE = 64, KEPT_SIZE = 1000 };

static void *volatile seen;

static double churn(long pairs, void *(*volatile allocate)(size_t),
		    void (*volatile release)(void *))
{
	double began = wall_seconds();
	for (long i = 0; i < pairs; i++) {
		seen = allocate(SIZE);
		release(seen);
	}
	return wall_seconds() - began;
}

static int compare(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) -
	       (*(const double *)left < *(const double *)right);
}

int main(int argc, char **argv)
{
	if (argc == 4) {
		churn(atol(argv[2]), malloc, free);
		for (long i = atol(argv[3]); i > 0; i--)
			seen = malloc(KEPT_SIZE);
		puts("done");
		fflush(stdout);
		getchar();
		return 0;
	}
	double seconds[STRETCHES];
	void *own_malloc = dlsym(RTLD_NEXT, "__libc_malloc"),
	     *own_free = dlsym(RTLD_NEXT, "__libc_free");
	for (int i = 0; i < STRETCHES; i++)
		seconds[i] = churn(PAIRS, malloc, free) - churn(PAIRS, own_malloc, own_free);
	qsort(seconds, STRETCHES, sizeof *seconds, compare);
	printf("added %f\n", 1e9 * seconds[STRETCHES / 2] / PAIRS);
	return 0;
}
