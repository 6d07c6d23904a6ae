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

static bool is_still_ours(const struct link *link)
{
	return link->socket_inode && socket_inode(link->socket) == link->socket_inode;
}

void socket_transport_adopt(struct link *link, int socket)
{
	/* Programs expect the low numbers to be theirs. */
	struct rlimit limit = { USUAL_FD_LIMIT, USUAL_FD_LIMIT };
	kernel_call(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
	long high = kernel_call(fcntl, socket, F_DUPFD_CLOEXEC,
				MIN(limit.rlim_cur, USUAL_FD_LIMIT) - FDS_FROM_THE_TOP);
	if (high >= 0)
		kernel_call(close, socket);
	link->socket = high >= 0 ? (int)high : socket;
	link->socket_inode = socket_inode(link->socket);
	int buffer_size = 1 << 20; /* The kernel grants what it may. */
	kernel_call(setsockopt, link->socket, SOL_SOCKET, SO_SNDBUF, &buffer_size,
		    sizeof buffer_size);
	socket_transport_pump(link);
}

void socket_transport_close(struct link *link)
{
	link->broken = true;
	if (is_still_ours(link))
		kernel_call(close, link->socket);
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
static bool send_records(struct link *link)
{
	const struct wire_header *record;
	uint32_t size;
	for (int sent = 0; sent < MAX_RECORDS_PER_PUMP; sent++) {
		if (ring_peek(&link->ring, &record, &size) != RING_READY)
			return true;
		long result = record->type == WIRE_PADDING
				      ? 0
				      : kernel_call(sendto, link->socket, record, size,
						    MSG_DONTWAIT | MSG_NOSIGNAL);
		if (result == -EMSGSIZE && record->type == WIRE_SAMPLE) {
			const struct wire_sample *sample = (const void *)record;
			ring_count_loss(&link->ring, sample->tid, sample->weight_ns);
		} else if (result < 0) {
			link->broken = result != -EAGAIN && result != -ENOBUFS && result != -ENOMEM;
			break;
		}
		ring_consume(&link->ring, size);
	}
	return false;
}

static void receive_records(struct link *link)
{
	static _Alignas(struct wire_header) char bytes[MAX_RULES_RECORD];
	struct ring_control *control = link->ring.control;
	for (int received = 0; received < MAX_RECORDS_PER_PUMP; received++) {
		long size = kernel_call(recvfrom, link->socket, bytes, sizeof bytes, MSG_DONTWAIT);
		if (size < (long)sizeof(struct wire_header))
			return;
		control->heartbeat++;
		const struct wire_rules *rules = (const void *)bytes;
		const struct wire_notice *notice = (const void *)bytes;
		if (rules->header.type == WIRE_RULES) {
			rule_table_add(&link->rules, rules->identity, rules->elf_addr,
				       (const void *)rules->page);
		} else if (rules->header.type == WIRE_PACE) {
			control->pace = ((const struct wire_pace *)bytes)->pace;
		} else if (notice->header.type == WIRE_NOTICE &&
			   notice->kind != WIRE_NOTICE_WORKING) {
			memcpy(control->notice_text, notice->text, sizeof notice->text);
			control->notice_kind = notice->kind;
		}
	}
}

void socket_transport_pump(struct link *link)
{
	if (link->broken || !try_lock(&link->pumping))
		return;
	if (is_still_ours(link)) {
		if (send_records(link) && link->ring.control->has_losses) {
			ring_take_losses(&link->ring, queue_loss, &link->ring);
			send_records(link);
		}
		receive_records(link);
	} else {
		link->broken = true;
	}
	unlock(&link->pumping);
}

bool socket_transport_wait(struct link *link, struct timespec *timeout)
{
	struct pollfd watched = { .fd = link->socket, .events = POLLIN };
	long result = kernel_call(ppoll, &watched, 1, timeout, NULL, 0);
	socket_transport_pump(link);
	if (watched.revents & (POLLHUP | POLLERR | POLLNVAL))
		link->broken = true;
	return result >= 0 || result == -EINTR;
}
