// Waits with sigtimedwait for a SIGUSR1 that never comes.
// A sample during the wait turns EAGAIN into an early EINTR.
#include "busy.h"

static void *waits(void *unused)
{
	struct timespec timeout = { 0, 150 * 1000000 };
	sigset_t wanted;
	sigemptyset(&wanted);
	sigaddset(&wanted, SIGUSR1);
	CHECK(pthread_sigmask(SIG_BLOCK, &wanted, NULL) == 0);
	CHECK_LASTS(150 * MS, sigtimedwait(&wanted, NULL, &timeout) == -1 && errno == EAGAIN);
	return unused;
}

int main(void)
{
	work_and_wait(waits);
	return ok();
}
