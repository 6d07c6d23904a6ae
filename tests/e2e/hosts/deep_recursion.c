// Works at the bottom of a recursion 20,000 calls deep.
// The stack overflows any fixed sample buffer, and walking all of it can take
// longer than the sampling period, leaving the program no time to run.
#include "busy.h"

NOINLINE static int descend(int remaining)
{
	volatile int one = 1; // read after the call, so this cannot become a loop
	if (remaining == 0) {
		busy_work(40 * MS);
		return 0;
	}
	int below = descend(remaining - 1);
	return below + one;
}

int main(void)
{
	for (int i = 0; i < 10; i++)
		CHECK(descend(20000) == 20000);
	return ok();
}
