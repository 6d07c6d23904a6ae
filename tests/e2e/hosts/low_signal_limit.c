// Sets RLIMIT_SIGPENDING to zero, then works in main and in new threads.
// timer_create now fails, and a profiler with a timer per thread must neither
// fail pthread_create nor complain on the program's stderr.
#include "busy.h"

#include <sys/resource.h>

static void *work(void *unused)
{
	busy_work(50 * MS);
	return unused;
}

int main(void)
{
	CHECK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){ 0, 0 }) == 0);
	run_threads(4, work);
	busy_work(250 * MS);
	return ok();
}
