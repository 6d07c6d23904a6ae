#include "daemon/acceptor.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/tree.h"
#include "daemon/faults.h"
#include "daemon/loop.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define REST_NS (250 * MILLISECOND_NS)

static struct watch listener = { .fd = -1 };
static int resting_listener = -1;
static struct timer rest;
static void (*take_connection)(int fd);

static void resume(void *unused);

static void accept_all(void *unused)
{
	(void)unused;
	for (int i = 0; i <= LISTEN_BACKLOG; i++) {
		int fd = accept4(listener.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
		if (fd < 0 && (errno == EMFILE || errno == ENFILE)) {
			fault(FAULT_NO_DESCRIPTORS, "cannot accept clients for now: %s",
			      strerror(errno));
			resting_listener = loop_take_out(&listener);
			loop_set_timer(&rest, clock_ns(CLOCK_MONOTONIC) + REST_NS, resume, NULL);
		}
		if (fd < 0)
			return;
		take_connection(fd);
	}
}

static void resume(void *unused)
{
	(void)unused;
	loop_add(&listener, take_fd(&resting_listener), accept_all, NULL);
}

void acceptor_open(int fd, void (*on_connection)(int fd))
{
	take_connection = on_connection;
	fcntl(fd, F_SETFL, O_NONBLOCK);
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	loop_add(&listener, fd, accept_all, NULL);
}

void acceptor_catch_up(void)
{
	if (listener.fd >= 0)
		accept_all(NULL);
}

void acceptor_close(void)
{
	loop_cancel_timer(&rest);
	loop_remove(&listener);
	close_fd(&resting_listener);
}
