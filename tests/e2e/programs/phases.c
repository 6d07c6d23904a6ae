/* phases: two phases that read the CPU clock as they compute. Each reading lets the scheduler
 * switch the thread out, so on a crowded machine it may never be running at a kernel tick. */
#include "common.h"

KEEP static void first(void)
{
	burn(0.5);
}

KEEP static void second(void)
{
	burn(0.5);
}

int main(void)
{
	first();
	second();
	return 0;
}
