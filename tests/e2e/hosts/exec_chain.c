// Re-executes itself 60 times with a little work in each image.
// Exec resets handlers but keeps interval timers and pending signals, so a tick
// that arrives before the profiler has loaded again kills the process.
#include "busy.h"

int main(int argc, char **argv)
{
	int remaining = argc > 1 ? atoi(argv[1]) : 60;
	busy_work(6 * MS);
	if (remaining == 0)
		return ok();

	char next[16];
	snprintf(next, sizeof next, "%d", remaining - 1);
	execl(argv[0], argv[0], next, (char *)NULL);
	CHECK(!"exec returned");
}
