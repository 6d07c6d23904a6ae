#include "sampler/transport/socket_transport.h"

#include "common/numbers.h"
#include "sampler/sys/kernel.h"
#include "sampler/sys/try_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum {
	USUAL_FD_LIMIT = 1024,
	FDS_FROM_THE_TOP = 9,
	MAX_RECORDS_PER_PUMP = 256,
	MAX_RULES_RECORD = sizeof(struct wire_rules) + sizeof(struct rule_page) +
			   RULE_PAGE_BYTES * (sizeof(struct rule_row) + sizeof(struct rule)) +
			   WIRE_ALIGNMENT,
};

static uint64_t socket_inode(int fd)
{
	struct stat status = { 0 };
	return kernel_call(newfstatat, fd, "", &status, AT_EMPTY_PATH) == 0 &&
			       S_ISSOCK(status.st_mode)
		       ? status.st_ino
		       : 0;
}

static bool is_still_ours(const struct connection *connection)
{
	return connection->socket_inode &&
	       socket_inode(connection->socket) == connection->socket_inode;
}

void socket_transport_adopt(struct connection *connection, int socket)
{
	/* Programs expect the low numbers to be theirs. */
	struct rlimit limit = { USUAL_FD_LIMIT, USUAL_FD_LIMIT };
	kernel_call(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
	long high = kernel_call(fcntl, socket, F_DUPFD_CLOEXEC,
				MIN(limit.rlim_cur, USUAL_FD_LIMIT) - FDS_FROM_THE_TOP);
	if (high >= 0)
		kernel_call(close, socket);
	connection->socket = high >= 0 ? (int)high : socket;
	connection->socket_inode = socket_inode(connection->socket);
	int buffer_size = 1 << 20; /* The kernel grants what it may. */
	kernel_call(setsockopt, connection->socket, SOL_SOCKET, SO_SNDBUF, &buffer_size,
		    sizeof buffer_size);
	socket_transport_pump(connection);
}

void socket_transport_close(struct connection *connection)
{
	connection->broken = true;
	if (is_still_ours(connection))
		kernel_call(close, connection->socket);
}

static void queue_loss(void *context, uint32_t tid, int64_t weight_ns)
{
	struct ring *ring = context;
	struct wire_lost *lost = ring_reserve(ring, WIRE_LOST, sizeof *lost);
	if (!lost) {
		ring_count_loss(ring, tid, weight_ns);
		return;
	}
	lost->tid = tid;
	lost->weight_ns = weight_ns;
	ring_commit(ring, &lost->header);
}

/* Returns whether the ring was emptied. */
static bool send_records(struct connection *connection)
{
	const struct wire_header *record;
	uint32_t size;
	for (int sent = 0; sent < MAX_RECORDS_PER_PUMP; sent++) {
		if (ring_peek(&connection->ring, &record, &size) != RING_READY)
			return true;
		long result = record->type == WIRE_PADDING
				      ? 0
				      : kernel_call(sendto, connection->socket, record, size,
						    MSG_DONTWAIT | MSG_NOSIGNAL);
		if (result == -EMSGSIZE && record->type == WIRE_SAMPLE) {
			const struct wire_sample *sample = (const void *)record;
			ring_count_loss(&connection->ring, sample->tid, sample->weight_ns);
		} else if (result < 0) {
			connection->broken =
				result != -EAGAIN && result != -ENOBUFS && result != -ENOMEM;
			break;
		}
		ring_consume(&connection->ring, size);
	}
	return false;
}

static void receive_records(struct connection *connection)
{
	static _Alignas(struct wire_header) char bytes[MAX_RULES_RECORD];
	struct ring_control *control = connection->ring.control;
	for (int received = 0; received < MAX_RECORDS_PER_PUMP; received++) {
		long size = kernel_call(recvfrom, connection->socket, bytes, sizeof bytes,
					MSG_DONTWAIT);
		if (size < (long)sizeof(struct wire_header))
			return;
		control->heartbeat++;
		const struct wire_rules *rules = (const void *)bytes;
		const struct wire_notice *notice = (const void *)bytes;
		if (rules->header.type == WIRE_RULES) {
			rule_table_add(&connection->rules, rules->identity, rules->elf_addr,
				       (const void *)rules->page);
		} else if (rules->header.type == WIRE_INTERPRETER) {
			interpreter_publish(&control->interpreter,
					    &((const struct wire_interpreter *)bytes)->interpreter);
		} else if (rules->header.type == WIRE_RATE) {
			control->rate = ((const struct wire_rate *)bytes)->rate;
		} else if (notice->header.type == WIRE_NOTICE &&
			   notice->kind != WIRE_NOTICE_WORKING) {
			memcpy(control->notice_text, notice->text, sizeof notice->text);
			control->notice_kind = notice->kind;
		}
	}
}

void socket_transport_pump(struct connection *connection)
{
	if (connection->broken || !try_lock(&connection->pumping))
		return;
	if (is_still_ours(connection)) {
		if (send_records(connection) && connection->ring.control->has_losses) {
			ring_take_losses(&connection->ring, queue_loss, &connection->ring);
			send_records(connection);
		}
		receive_records(connection);
	} else {
		connection->broken = true;
	}
	unlock(&connection->pumping);
}

bool socket_transport_wait(struct connection *connection, struct timespec *timeout)
{
	struct pollfd watched = { .fd = connection->socket, .events = POLLIN };
	long result = kernel_call(ppoll, &watched, 1, timeout, NULL, 0);
	socket_transport_pump(connection);
	if (watched.revents & (POLLHUP | POLLERR | POLLNVAL))
		connection->broken = true;
	return result >= 0 || result == -EINTR;
}
