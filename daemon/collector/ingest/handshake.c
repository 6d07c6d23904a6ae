#include "daemon/collector/ingest/handshake.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/acceptor.h"
#include "common/os/broker.h"
#include "common/os/event_loop.h"
#include "common/os/faults.h"
#include "common/os/fd_passing.h"
#include "common/os/memfd.h"
#include "common/os/root.h"
#include "common/protocol/process_tree.h"
#include "common/protocol/ring.h"
#include "daemon/collector/ingest/records.h"
#include "daemon/collector/target/served_user.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <utlist.h>

enum { MAX_MESSAGE = 16 * 1024, MAX_MESSAGES = 2 * MAX_FILES_PER_CONNECTION + 2 };
#define MAX_SILENCE_NS (10 * SECOND_NS)

struct connection {
	struct watch watch;
	struct ucred peer;
	int64_t accepted_ns;
	int messages, call_table_fd;
	bool has_hello;
	struct connection *prev, *next;
};

static const struct handshake_handlers *handlers;
static struct acceptor acceptor;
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
	    (connection->peer.uid != served_user() && !handlers->is_client(connection->peer.pid)))
		return false;
	/* It outlasts this reference by a sweep, long enough for the module's record to come. */
	binary_release(binary_for_module(module, &(struct file_sources){ 0, OWN_ROOT, -1, fd, 0 }));
	return true;
}

static bool has_room(const struct connection *connection, struct error *err)
{
	return !descriptors_are_short(connection->watch.fd, SPARE_FOR_FILES) ||
	       error_set(err, "there are too few descriptors");
}

/* Returns the caller's own descriptor for a client's memfd, which may have come as a handle. */
static int open_memory(const struct connection *connection, int fd)
{
	if (fd < 0 || !(fcntl(fd, F_GETFL) & O_PATH))
		return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	int opened = memory_file_open_handle(fd, connection->peer.uid);
	return opened < 0 && errno == EACCES ? broker_open_handle(fd) : opened;
}

static bool take_hello(struct connection *connection, const void *message, size_t size, int ring,
		       struct error *err)
{
	struct hello hello = { .pid = connection->peer.pid,
			       .uid = connection->peer.uid,
			       .call_table_fd = connection->call_table_fd };
	return hello_parse(message, size, &hello, err) && has_room(connection, err) &&
	       handlers->on_hello(&hello, connection->watch.fd, ring, err);
}

static bool take_guarded_hello(struct connection *connection, int handle, struct error *err)
{
	AUTO_CLOSE int ring = open_memory(connection, handle);
	AUTO_FREE struct wire_header *wire = xcalloc(MAX_MESSAGE + 1, 1);
	if (ring < 0 || fcntl(ring, F_GET_SEALS) < 0 ||
	    pread(ring, wire, MAX_MESSAGE, RING_CONTROL_SIZE) < 0)
		return error_from_errno(err, errno, "cannot open its ring");
	wire->size = MIN(wire->size, MAX_MESSAGE);
	return take_hello(connection, wire, wire->size, ring, err);
}

/* Returns whether more may follow on this connection. */
static bool take_message(struct connection *connection, const struct wire_header *record, int fd)
{
	if (record->size >= sizeof *record && record->type == WIRE_MODULE_FILE)
		return take_file(connection, record, fd);
	if (record->size >= sizeof *record && record->type == WIRE_CALL_TABLE) {
		close_fd(&connection->call_table_fd);
		connection->call_table_fd = open_memory(connection, fd);
		return true;
	}
	struct error err;
	if (connection->has_hello)
		return false;
	if (record->size >= sizeof *record && record->type == WIRE_GUARDED_HELLO
		    ? !take_guarded_hello(connection, fd, &err)
		    : !take_hello(connection, record, record->size, fd, &err)) {
		fault(FAULT_REFUSED_CLIENT, "refused process %d: %s", connection->peer.pid,
		      err.message);
		return false;
	}
	connection->has_hello = true;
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
		if (size < 0 && errno == EMSGSIZE)
			fault(FAULT_REFUSED_CLIENT, "refused process %d: its message is too long",
			      connection->peer.pid);
		if (size <= 0)
			break;
		struct wire_header *record = (void *)message;
		message[size] = '\0';
		record->size = size;
		more = take_message(connection, record, fd);
	}
	if (connection->has_hello)
		handlers->on_introduced(connection->peer.pid);
	drop(connection);
}

void handshake_adopt(int fd)
{
	if (descriptors_are_short(fd, SPARE_FOR_WRITING)) {
		fault(FAULT_REFUSED_CLIENT, "refused process %d: there are too few descriptors",
		      socket_peer(fd).pid);
		close(fd);
		return;
	}
	struct connection *connection = xcalloc(1, sizeof *connection);
	connection->peer = socket_peer(fd);
	connection->call_table_fd = -1;
	connection->accepted_ns = clock_ns(CLOCK_MONOTONIC);
	DL_APPEND(connections, connection);
	loop_add(&connection->watch, fd, read_messages, connection);
	/* A process's earlier image, still waiting here, must be greeted before its later one. */
	struct connection *other, *next;
	pid_t pid = connection->peer.pid;
	DL_FOREACH_SAFE(connections, other, next)
		if (other->peer.pid == pid)
			read_messages(other);
}

void handshake_open(int listener, const struct handshake_handlers *new_handlers)
{
	handlers = new_handlers;
	if (listener >= 0)
		acceptor_open(&acceptor, listener, handshake_adopt);
}

void handshake_close(void)
{
	acceptor_close(&acceptor);
	while (connections)
		drop(connections);
}

void handshake_catch_up(void)
{
	struct connection *connection, *next;
	DL_FOREACH_SAFE(connections, connection, next)
		read_messages(connection);
	acceptor_catch_up(&acceptor);
}

void handshake_tidy(int64_t now_ns)
{
	while (connections && now_ns - connections->accepted_ns > MAX_SILENCE_NS)
		drop(connections);
}
