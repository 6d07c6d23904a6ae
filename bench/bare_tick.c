/* Preloaded, this takes a signal at each kernel tick and returns: what any sampler by signals
 * costs. */
#include <signal.h>
#include <time.h>

static void on_tick(int signo)
{
	(void)signo;
}

__attribute__((constructor)) static void start(void)
{
	const struct timespec soon = { .tv_nsec = 1 };
	timer_t timer;
	signal(SIGPROF, on_tick);
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF };
	if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0)
		timer_settime(timer, 0, &(struct itimerspec){ { .tv_nsec = 4000000 }, soon }, NULL);
}
