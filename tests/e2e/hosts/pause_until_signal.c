// Waits in pause, sigsuspend and a long nanosleep for its own periodic signal.
// A sample must not end the wait, and a wrapper that hides EINTR must not hide
// the program's real one.
#include "busy.h"

static volatile sig_atomic_t ticks;

static void on_tick(int sig)
{
	(void)sig;
	ticks++;
}

int main(void)
{
	busy_work(300 * MS);

	timer_t timer;
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };
	struct timespec period = { 0, 70 * 1000000 };
	CHECK(signal(SIGUSR1, on_tick) != SIG_ERR);
	CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
	CHECK(timer_settime(timer, 0, &(struct itimerspec){ period, period }, NULL) == 0);

	int before = ticks;
	CHECK(pause() == -1 && errno == EINTR && ticks > before);

	sigset_t none;
	sigemptyset(&none);
	before = ticks;
	CHECK(sigsuspend(&none) == -1 && errno == EINTR && ticks > before);

	struct timespec hour = { 3600, 0 }, left;
	before = ticks;
	CHECK(nanosleep(&hour, &left) == -1 && errno == EINTR && ticks > before);
	CHECK(left.tv_sec > 3000);

	CHECK(timer_delete(timer) == 0);
	return ok();
}
