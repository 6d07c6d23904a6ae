#include "common/os/acceptor.h"

#include "common/clock.h"
#include "common/os/faults.h"
#include "common/protocol/process_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define REST_NS (250 * MILLISECOND_NS)

static void watch_socket(void *context);

static void accept_all(void *context)
{
	struct acceptor *acceptor = context;
	for (int i = 0; i <= LISTEN_BACKLOG; i++) {
		int fd = accept4(acceptor->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
		if (fd < 0 && (errno == EMFILE || errno == ENFILE)) {
			fault(FAULT_NO_DESCRIPTORS, "cannot accept connections for now: %s",
			      strerror(errno));
			loop_take_out(&acceptor->watch);
			loop_set_timer(&acceptor->rest, clock_ns(CLOCK_MONOTONIC) + REST_NS,
				       watch_socket, acceptor);
		}
		if (fd < 0)
			return;
		acceptor->on_connection(fd);
	}
	if (acceptor->on_overflow)
		acceptor->on_overflow();
}

static void watch_socket(void *context)
{
	struct acceptor *acceptor = context;
	loop_add(&acceptor->watch, acceptor->socket, accept_all, acceptor);
}

void acceptor_open(struct acceptor *acceptor, int listener, void (*on_connection)(int fd))
{
	*acceptor = (struct acceptor){ .on_connection = on_connection, .socket = listener };
	fcntl(listener, F_SETFL, O_NONBLOCK);
	fcntl(listener, F_SETFD, FD_CLOEXEC);
	watch_socket(acceptor);
}

void acceptor_catch_up(struct acceptor *acceptor)
{
	if (acceptor->on_connection && acceptor->watch.fd >= 0)
		accept_all(acceptor);
}

void acceptor_close(struct acceptor *acceptor)
{
	if (!acceptor->on_connection)
		return;
	acceptor->on_connection = NULL;
	loop_cancel_timer(&acceptor->rest);
	loop_take_out(&acceptor->watch);
	close(acceptor->socket);
}
