#include "daemon/intake.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/tree.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/passing.h"
#include "daemon/records.h"

#include <errno.h>
#include <fcntl.h>
#include <utlist.h>

enum { MAX_MESSAGE = 16 * 1024, MAX_MESSAGES = 2 * MAX_FILES_PER_CONNECTION + 2 };
#define MAX_SILENCE_NS (10 * SECOND_NS)

struct connection {
	struct watch watch;
	struct ucred peer;
	int64_t accepted_ns;
	int messages, call_table_fd;
	bool was_greeted;
	struct connection *prev, *next;
};

static struct watch listener = { .fd = -1 };
static int resting_listener = -1; /* Where it is kept while descriptors have run out. */
static const struct intake_handlers *handlers;
static struct connection *connections;

static void drop(struct connection *connection)
{
	loop_remove(&connection->watch);
	close_fd(&connection->call_table_fd);
	DL_DELETE(connections, connection);
	free(connection);
}

static bool take_file(const struct connection *connection, const struct wire_header *record, int fd)
{
	const struct wire_module *module = record_as_module(record);
	if (!module || fd < 0 ||
	    (connection->peer.uid != geteuid() && !handlers->is_client(connection->peer.pid)))
		return false;
	/* It outlasts this reference by a sweep, long enough for the module's record to come. */
	binary_release(binary_for_module(module, &(struct file_sources){ 0, -1, fd }));
	return true;
}

/* Returns whether more may follow on this connection. */
static bool take_message(struct connection *connection, const struct wire_header *record, int fd)
{
	if (record->size >= sizeof *record && record->type == WIRE_MODULE_FILE)
		return take_file(connection, record, fd);
	if (record->size >= sizeof *record && record->type == WIRE_CALL_TABLE) {
		close_fd(&connection->call_table_fd);
		connection->call_table_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
		return true;
	}
	struct greeting greeting = { .pid = connection->peer.pid,
				     .uid = connection->peer.uid,
				     .call_table_fd = connection->call_table_fd };
	struct error err;
	if (connection->was_greeted)
		return false;
	if (!greeting_parse(record, record->size, &greeting, &err) ||
	    !handlers->on_hello(&greeting, connection->watch.fd, fd, &err)) {
		log_line("refused process %d: %s", greeting.pid, err.message);
		return false;
	}
	connection->was_greeted = true;
	return fd >= 0; /* Otherwise the socket is the transport, and the client's from here on. */
}

static void read_messages(void *context)
{
	static _Alignas(WIRE_ALIGNMENT) char message[MAX_MESSAGE + 1];
	struct connection *connection = context;
	for (bool more = true; more && connection->messages < MAX_MESSAGES;
	     connection->messages++) {
		AUTO_CLOSE int fd = -1;
		ssize_t size = receive_with_fd(connection->watch.fd, message, MAX_MESSAGE,
					       MSG_DONTWAIT, &fd);
		if (size < 0 && errno == EAGAIN)
			return;
		if (size <= 0)
			break;
		struct wire_header *record = (void *)message;
		message[size] = '\0';
		record->size = size;
		more = take_message(connection, record, fd);
	}
	drop(connection);
}

static void accept_all(void *unused)
{
	(void)unused;
	for (int i = 0; i <= LISTEN_BACKLOG; i++) {
		int fd = accept4(listener.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
		if (fd < 0 && (errno == EMFILE || errno == ENFILE)) {
			log_line("cannot accept clients for now: %s", strerror(errno));
			resting_listener = loop_take_out(&listener);
		}
		if (fd < 0)
			return;
		struct connection *connection = xcalloc(1, sizeof *connection);
		socklen_t size = sizeof connection->peer;
		if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &connection->peer, &size) != 0)
			connection->peer.uid = (uid_t)-1;
		connection->call_table_fd = -1;
		connection->accepted_ns = clock_ns(CLOCK_MONOTONIC);
		DL_APPEND(connections, connection);
		loop_add(&connection->watch, fd, read_messages, connection);
		/* A process's earlier image, still waiting here, must be greeted before its later
		 * one. */
		struct connection *other, *next;
		pid_t pid = connection->peer.pid;
		DL_FOREACH_SAFE(connections, other, next)
			if (other->peer.pid == pid)
				read_messages(other);
	}
}

void intake_open(int fd, const struct intake_handlers *new_handlers)
{
	handlers = new_handlers;
	fcntl(fd, F_SETFL, O_NONBLOCK);
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	loop_add(&listener, fd, accept_all, NULL);
}

void intake_close(void)
{
	loop_remove(&listener);
	close_fd(&resting_listener);
	while (connections)
		drop(connections);
}

void intake_catch_up(void)
{
	struct connection *connection, *next;
	DL_FOREACH_SAFE(connections, connection, next)
		read_messages(connection);
	if (listener.fd >= 0)
		accept_all(NULL);
}

void intake_tidy(int64_t now_ns)
{
	while (connections && now_ns - connections->accepted_ns > MAX_SILENCE_NS)
		drop(connections);
	if (resting_listener >= 0)
		loop_add(&listener, take_fd(&resting_listener), accept_all, NULL);
}
