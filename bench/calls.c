/* Usage: calls own|library COUNT. Prints the nanoseconds that each of so many calls takes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static volatile long sink;

__attribute__((noinline)) static void leaf(void)
{
	sink++;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	long count = atol(argv[2]);
	int is_own = strcmp(argv[1], "own") == 0;
	struct timespec began, ended;
	clock_gettime(CLOCK_MONOTONIC, &began);
	for (long i = 0; i < count; i++)
		if (is_own)
			leaf();
		else
			sink += (long)strlen(argv[1]);
	clock_gettime(CLOCK_MONOTONIC, &ended);
	double ns = (double)(ended.tv_sec - began.tv_sec) * 1e9 +
		    (double)(ended.tv_nsec - began.tv_nsec);
	printf("%f\n", ns / (double)count);
	return 0;
}
