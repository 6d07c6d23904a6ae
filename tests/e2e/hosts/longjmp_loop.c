// Leaves nested calls with longjmp millions of times.
// In the middle of a jump the registers and the stack disagree with the unwind
// tables, so an unwinder can follow a wild pointer.
#include "busy.h"

#include <setjmp.h>

static jmp_buf target;
static volatile int depth_reached;

NOINLINE static void descend(int depth)
{
	if (depth == 0)
		longjmp(target, 1);
	if (depth > 0)
		descend(depth - 1);
	depth_reached = depth;
}

NOINLINE static void jump_once(void)
{
	if (setjmp(target) == 0) {
		descend(3);
		CHECK(!"returned without jumping");
	}
}

int main(void)
{
	for (int i = 0; i < 3000; i++) {
		for (int j = 0; j < 2000; j++)
			jump_once();
		busy_work(100);
	}
	return ok();
}
