#include "common/os/event_loop.h"

#include "common/cleanup.h"
#include "common/clock.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <utlist.h>

enum { BATCH = 128, TURNS_PER_MEASUREMENT = 4, SLEEPS_AVERAGED = 32 };

static int epoll = -1;
static struct epoll_event ready[BATCH];
static int ready_count;
static bool has_waited; /* In the last turn, to its end. */
static int64_t turns, sleeps_measured, cost_of_sleep_ns;
static volatile sig_atomic_t asked_to_stop;
static struct timer *timers; /* The earliest first. */
static struct watch hangups = { .fd = -1 };
static sigset_t blocked_while_waiting;
static void (*on_hangup)(void);

static void ask_to_stop(int signo)
{
	(void)signo;
	asked_to_stop = true;
}

bool loop_open(struct error *err)
{
	epoll = epoll_create1(EPOLL_CLOEXEC);
	if (epoll < 0)
		return error_from_errno(err, errno, "cannot create an event loop");
	/* A private collector inherits the program's dispositions. */
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGTERM, ask_to_stop);
	signal(SIGINT, ask_to_stop);
	sigset_t stops; /* They arrive only while the loop waits. */
	sigemptyset(&stops);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGINT);
	sigprocmask(SIG_SETMASK, &stops, NULL);
	return true;
}

void loop_add(struct watch *watch, int fd, void (*on_readable)(void *context), void *context)
{
	*watch = (struct watch){ fd, on_readable, context };
	epoll_ctl(epoll, EPOLL_CTL_ADD, fd,
		  &(struct epoll_event){ .events = EPOLLIN, .data.ptr = watch });
}

int loop_take_out(struct watch *watch)
{
	epoll_ctl(epoll, EPOLL_CTL_DEL, watch->fd, NULL);
	for (int i = 0; i < ready_count; i++)
		if (ready[i].data.ptr == watch)
			ready[i].data.ptr = NULL;
	return take_fd(&watch->fd);
}

void loop_remove(struct watch *watch)
{
	if (watch->fd >= 0)
		close(loop_take_out(watch));
}

void loop_want_writable(struct watch *watch, bool is_wanted)
{
	epoll_ctl(epoll, EPOLL_CTL_MOD, watch->fd,
		  &(struct epoll_event){ .events = EPOLLIN | (is_wanted ? EPOLLOUT : 0),
					 .data.ptr = watch });
}

static int compare_deadlines(const struct timer *a, const struct timer *b)
{
	return a->deadline_ns > b->deadline_ns ? 1 : -1;
}

void loop_set_timer(struct timer *timer, int64_t deadline_ns, void (*on_due)(void *context),
		    void *context)
{
	loop_cancel_timer(timer);
	/* One that sets itself again must wait for the next turn. */
	*timer = (struct timer){ MAX(deadline_ns, clock_ns(CLOCK_MONOTONIC)), on_due, context, NULL,
				 NULL };
	DL_INSERT_INORDER(timers, timer, compare_deadlines);
}

void loop_cancel_timer(struct timer *timer)
{
	if (timer->on_due)
		DL_DELETE(timers, timer);
	timer->on_due = NULL;
}

static void fire_timers(void)
{
	int64_t now_ns = timers ? clock_ns(CLOCK_MONOTONIC) : 0;
	while (timers && timers->deadline_ns < now_ns) {
		struct timer due = *timers;
		loop_cancel_timer(timers);
		due.on_due(due.context);
	}
}

/* Returns whether a descriptor is ready. */
static bool wait_until(int64_t deadline_ns)
{
	/* epoll_wait's own timeout is in milliseconds, too coarse for the rounds. */
	struct timespec timeout = timespec_from_ns(MAX(0, deadline_ns - clock_ns(CLOCK_MONOTONIC)));
	int64_t cpu_ns = turns++ % TURNS_PER_MEASUREMENT ? 0 : clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int result = ppoll(&(struct pollfd){ .fd = epoll, .events = POLLIN }, 1, &timeout,
			   &blocked_while_waiting);
	if (cpu_ns && result == 0 && timespec_ns(timeout) > 0) {
		sleeps_measured = MIN(sleeps_measured + 1, SLEEPS_AVERAGED);
		cost_of_sleep_ns +=
			(clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns - cost_of_sleep_ns) /
			sleeps_measured;
	}
	has_waited = result <= 0;
	return result > 0;
}

void loop_turn(int64_t deadline_ns)
{
	if (wait_until(timers ? MIN(deadline_ns, timers->deadline_ns) : deadline_ns))
		ready_count = epoll_wait(epoll, ready, BATCH, 0);
	for (int i = 0; i < ready_count; i++) {
		struct watch *watch = ready[i].data.ptr;
		if (watch)
			watch->on_readable(watch->context);
	}
	ready_count = 0;
	fire_timers();
}

int64_t loop_cost_of_sleep_ns(void)
{
	return cost_of_sleep_ns;
}

bool loop_was_asked_to_stop(void)
{
	if (asked_to_stop || has_waited)
		return asked_to_stop;
	sigset_t pending; /* A loop that is never idle never lets them in. */
	sigpending(&pending);
	return sigismember(&pending, SIGTERM) || sigismember(&pending, SIGINT);
}

static void take_hangup(void *unused)
{
	(void)unused;
	struct signalfd_siginfo info;
	if (read(hangups.fd, &info, sizeof info) > 0)
		on_hangup();
}

void loop_on_hangup(void (*handler)(void))
{
	on_hangup = handler;
	sigaddset(&blocked_while_waiting, SIGHUP);
	sigprocmask(SIG_BLOCK, &blocked_while_waiting, NULL);
	loop_add(&hangups, signalfd(-1, &blocked_while_waiting, SFD_CLOEXEC | SFD_NONBLOCK),
		 take_hangup, NULL);
}

pid_t loop_fork(int *channel)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return -1;
	pid_t child = fork();
	close(ends[child == 0 ? 0 : 1]);
	*channel = ends[child == 0 ? 1 : 0];
	if (child == 0)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	else if (child < 0)
		close_fd(channel);
	return child;
}
