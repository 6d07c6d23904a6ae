// Forks from a second thread. The child's one thread works, and starts another.
#include "busy.h"

static void *work(void *unused)
{
	busy_work(150 * MS);
	return unused;
}

static void *fork_and_wait(void *unused)
{
	pid_t child = fork();
	if (child == 0) {
		work(NULL);
		run_threads(1, work);
		pthread_exit(NULL);
	}
	CHECK(wait_status(child) == 0);
	return unused;
}

int main(void)
{
	run_threads(1, fork_and_wait);
	return ok();
}
