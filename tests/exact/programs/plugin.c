// Built twice with different NAMEs, so that two plugins have their code at the same addresses.
#include <stdlib.h>

static volatile long sink;

__attribute__((noinline)) static void NAME(void)
{
	sink += rand_r(&(unsigned){ 1 });
}

void run(int count);

void run(int count)
{
	for (int i = 0; i < count; i++)
		NAME();
}
