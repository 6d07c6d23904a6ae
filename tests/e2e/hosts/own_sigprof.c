// Profiles itself with a SIGPROF handler and ITIMER_PROF at 20 Hz.
// It must get its own ticks and no others, and taking over the signal and the
// timer must not stop the outside profiler.
#include "busy.h"

#include <sys/time.h>

static volatile sig_atomic_t ticks;

static void on_tick(int sig)
{
	(void)sig;
	ticks++;
}

int main(void)
{
	struct timeval period = { 0, 50 * MS };
	CHECK(signal(SIGPROF, on_tick) != SIG_ERR);
	CHECK(setitimer(ITIMER_PROF, &(struct itimerval){ period, period }, NULL) == 0);
	int64_t started = now_us();
	for (int i = 0; i < 8 || (ticks < 2 && i < 80); i++)
		busy_work(50 * MS);
	CHECK(setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL) == 0);

	int counted = ticks;
	CHECK(counted >= 2);
	CHECK(counted <= 2 * (now_us() - started) / (50 * MS));
	busy_work(100 * MS);
	CHECK(ticks == counted);
	return ok();
}
