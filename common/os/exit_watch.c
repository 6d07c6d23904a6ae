#include "common/os/exit_watch.h"

#include "common/clock.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static void on_exit_seen(void *context)
{
	struct exit_watch *watch = context;
	watch->ended_ns = clock_ns(CLOCK_MONOTONIC);
	loop_remove(&watch->watch);
}

void exit_watch_start(struct exit_watch *watch, int pid)
{
	*watch = (struct exit_watch){ NO_WATCH, pid, 0 };
	int pidfd = pid ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
	if (pidfd >= 0)
		loop_add(&watch->watch, pidfd, on_exit_seen, watch);
}

void exit_watch_stop(struct exit_watch *watch)
{
	loop_remove(&watch->watch);
}

bool exit_watch_has_ended(struct exit_watch *watch)
{
	if (!watch->ended_ns && watch->pid && watch->watch.fd < 0 && kill(watch->pid, 0) != 0 &&
	    errno == ESRCH)
		watch->ended_ns = clock_ns(CLOCK_MONOTONIC);
	return watch->ended_ns;
}
