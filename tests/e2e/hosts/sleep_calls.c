// Calls nanosleep, clock_nanosleep, usleep and sleep once each, without retrying.
// Any handled signal ends these early, whether or not it has SA_RESTART.
#include "busy.h"

static void *waits(void *unused)
{
	struct timespec nap = { 0, 30 * 1000000 };
	CHECK_LASTS(30 * MS, nanosleep(&nap, NULL) == 0);
	CHECK_LASTS(30 * MS, clock_nanosleep(CLOCK_MONOTONIC, 0, &nap, NULL) == 0);
	CHECK_LASTS(30 * MS, usleep(30 * MS) == 0);
	CHECK_LASTS(1000 * MS, sleep(1) == 0);
	return unused;
}

int main(void)
{
	work_and_wait(waits);
	return ok();
}
