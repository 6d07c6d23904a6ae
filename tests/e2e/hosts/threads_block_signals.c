// Starts its workers with every signal blocked, as many libraries do.
// A signal-driven profiler sees none of their work; one that quietly unblocks
// its signal must still report the mask the program set.
#include "busy.h"

static sigset_t all;

static void *work(void *unused)
{
	sigset_t mask;
	busy_work(300 * MS);
	CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
	for (int sig = 1; sig <= SIGRTMAX; sig++)
		if (sig != SIGKILL && sig != SIGSTOP)
			CHECK(sigismember(&mask, sig) == sigismember(&all, sig));
	return unused;
}

int main(void)
{
	sigset_t previous;
	sigfillset(&all);
	CHECK(pthread_sigmask(SIG_SETMASK, &all, &previous) == 0);
	pthread_t first = start_thread(work), second = start_thread(work);
	CHECK(pthread_sigmask(SIG_SETMASK, &previous, NULL) == 0);
	join_thread(first);
	join_thread(second);
	return ok();
}
