/* allocations pairs: prints the nanoseconds that a malloc and its free take.
 * allocations hold CALLS BLOCKS: makes so many calls, of which it keeps so many blocks, and
 * waits for a line. */
#include "examples/truth.h"

#include <stdlib.h>

enum { PAIRS = 20000, STRETCHES = 101, SIZE = 64, KEPT_SIZE = 1000 };

static void *volatile seen;

static void churn(long pairs)
{
	for (long i = 0; i < pairs; i++) {
		seen = malloc(SIZE);
		free(seen);
	}
}

static int compare(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) -
	       (*(const double *)left < *(const double *)right);
}

int main(int argc, char **argv)
{
	if (argc == 4) {
		churn(atol(argv[2]));
		for (long i = atol(argv[3]); i > 0; i--)
			seen = malloc(KEPT_SIZE);
		puts("done");
		fflush(stdout);
		getchar();
		return 0;
	}
	double seconds[STRETCHES];
	for (int i = 0; i < STRETCHES; i++) {
		double began = wall_seconds();
		churn(PAIRS);
		seconds[i] = wall_seconds() - began;
	}
	qsort(seconds, STRETCHES, sizeof *seconds, compare);
	printf("%f\n", 1e9 * seconds[STRETCHES / 2] / PAIRS);
	return 0;
}
