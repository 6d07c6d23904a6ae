// Lets poll, ppoll, select, pselect, epoll_wait and epoll_pwait time out on a quiet
// pipe. The kernel never restarts these after a handler, so a sample means EINTR.
// The variants that take an empty mask also unblock the profiler's signal.
#include "busy.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

static void *waits(void *unused)
{
	int ends[2], epoll = epoll_create1(0);
	CHECK(epoll >= 0 && pipe(ends) == 0);
	struct timespec timeout = { 0, 50 * 1000000 };
	sigset_t none;
	sigemptyset(&none);

	struct pollfd watched = { .fd = ends[0], .events = POLLIN };
	CHECK_LASTS(50 * MS, poll(&watched, 1, 50) == 0);
	CHECK_LASTS(50 * MS, ppoll(&watched, 1, &timeout, &none) == 0);

	fd_set readable;
	struct timeval select_timeout = { 0, 50 * MS };
	FD_ZERO(&readable);
	FD_SET(ends[0], &readable);
	CHECK_LASTS(50 * MS, select(ends[0] + 1, &readable, NULL, NULL, &select_timeout) == 0);
	FD_SET(ends[0], &readable);
	CHECK_LASTS(50 * MS, pselect(ends[0] + 1, &readable, NULL, NULL, &timeout, &none) == 0);

	struct epoll_event event = { .events = EPOLLIN };
	CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event) == 0);
	CHECK_LASTS(50 * MS, epoll_wait(epoll, &event, 1, 50) == 0);
	CHECK_LASTS(50 * MS, epoll_pwait(epoll, &event, 1, 50, &none) == 0);
	return unused;
}

int main(void)
{
	work_and_wait(waits);
	return ok();
}
