// Profiles itself with gprof. libc takes SIGPROF without calling sigaction, and at the end puts
// back what it found, after which another thread is still running.
// build: -pg
#include "busy.h"

static void *work(void *unused)
{
	for (;;)
		busy_work(MS);
	return unused;
}

int main(void)
{
	start_thread(work);
	busy_work(300 * MS);
	return ok();
}
