/* Spends its time in one inlined loop, below a caller that every sample shares. */
#include <stdlib.h>
#include <time.h>

static inline __attribute__((always_inline)) void inlined_loop(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		continue;
}

__attribute__((noinline)) void spin(void)
{
	while (clock() < CLOCKS_PER_SEC / 3)
		inlined_loop();
}

void *volatile kept;

__attribute__((noinline)) void allocate(void)
{
	kept = malloc(3000000);
}

int main(void)
{
	spin(); /* the call */
	allocate();
	return 0;
}
