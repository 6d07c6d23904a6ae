// Expects what a fresh process has: no handlers, no timers and no alternate stack.
// Runtimes look before installing their own and act differently if something is
// there, so a profiler's handler, timer or stack must not show.
#include "busy.h"

#include <sys/time.h>

int main(void)
{
	busy_work(400 * MS);

	for (int sig = 1; sig < NSIG; sig++) {
		struct sigaction action;
		if (sigaction(sig, NULL, &action) == 0)
			CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
	}
	int timers[] = { ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF };
	for (int i = 0; i < 3; i++) {
		struct itimerval timer;
		CHECK(getitimer(timers[i], &timer) == 0 && !timerisset(&timer.it_interval));
	}
	stack_t stack;
	CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
	return ok();
}
