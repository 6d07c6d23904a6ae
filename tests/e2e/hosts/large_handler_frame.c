// An SA_ONSTACK handler with a frame of 1 MB, in threads that have no alternate stack.
// Alone it runs on the thread's stack; a profiler's alternate stack would be too small.
#include "busy.h"

static volatile sig_atomic_t handled;

static void handle(int signo)
{
	volatile char frame[1 << 20];
	for (size_t i = sizeof frame; i > 0; i -= 512)
		frame[i - 1] = (char)signo;
	busy_work(100 * MS);
	handled += frame[511] == signo;
}

static void *raise_both(void *unused)
{
	CHECK(raise(SIGUSR1) == 0 && raise(SIGPROF) == 0);
	return unused;
}

int main(void)
{
	struct sigaction action = { .sa_handler = handle, .sa_flags = SA_ONSTACK };
	CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGPROF, &action, NULL) == 0);
	raise_both(NULL);
	// With the flags and the mask that Go's handlers have.
	action.sa_flags |= SA_SIGINFO | SA_RESTART;
	sigfillset(&action.sa_mask);
	CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
	run_threads(1, raise_both);
	CHECK(handled == 4);
	return ok();
}
