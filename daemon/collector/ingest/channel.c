#include "daemon/collector/ingest/channel.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "common/os/faults.h"
#include "common/os/fd_passing.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <linux/sockios.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { SMALLEST_RING = 512 * 1024, LARGEST_RING = 64 << 20 };
#define MAX_STALL_NS SECOND_NS
#define NOTICE_INTERVAL_NS (250 * MILLISECOND_NS)

static _Alignas(WIRE_ALIGNMENT) char record_copy[WIRE_MAX_RECORD + 1];

static size_t mapping_size(const struct channel *channel)
{
	return ring_mapping_size(channel->ring.capacity) + channel->rules.size;
}

bool channel_open(struct channel *channel, const struct wire_hello *wire, int socket, int memfd,
		  struct error *err)
{
	uint32_t capacity = wire->ring_capacity;
	*channel = (struct channel){ .ring.capacity = capacity,
				     .rules.size = wire->rule_table_size,
				     .socket = -1 };
	if (memfd < 0) {
		channel->socket = fcntl(socket, F_DUPFD_CLOEXEC, 0);
		return channel->socket >= 0 ||
		       error_from_errno(err, errno, "cannot keep its socket");
	}

	struct stat status;
	int seals = fcntl(memfd, F_GET_SEALS);
	if (capacity < SMALLEST_RING || capacity > LARGEST_RING || capacity & (capacity - 1) ||
	    (channel->rules.size != RULE_TABLE_SIZE &&
	     channel->rules.size != SMALL_RULE_TABLE_SIZE) ||
	    fstat(memfd, &status) != 0 || (size_t)status.st_size != mapping_size(channel))
		return error_set(err, "its ring has an impossible size");
	if (seals < 0 || !(seals & F_SEAL_SHRINK))
		return error_set(err, "its ring is not sealed");
	char *memory =
		mmap(NULL, mapping_size(channel), PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
	if (memory == MAP_FAILED)
		return error_from_errno(err, errno, "cannot map its ring");
	madvise(memory, mapping_size(channel), MADV_DONTFORK);
	channel->ring.control = (void *)memory;
	channel->ring.control->reader_pid = getpid();
	channel->rules.memory = memory + ring_mapping_size(capacity);
	return true;
}

void channel_close(struct channel *channel)
{
	if (channel->ring.control)
		munmap(channel->ring.control, mapping_size(channel));
	channel->ring.control = NULL;
	close_fd(&channel->socket);
}

static const struct wire_header *seal_copy(uint32_t size)
{
	struct wire_header *record = (void *)record_copy;
	record->size = size;
	record_copy[size] = '\0';
	return record;
}

static const struct wire_header *peek_ring(struct channel *channel, bool has_ended, int64_t now_ns)
{
	const struct wire_header *record;
	enum ring_state state = ring_peek(&channel->ring, &record, &channel->peeked_size);
	if (state == RING_STALLED) {
		if (!channel->stalled_since_ns)
			channel->stalled_since_ns = now_ns;
		if (!has_ended && now_ns - channel->stalled_since_ns < MAX_STALL_NS)
			return NULL;
		channel->stalled_since_ns = now_ns;
		/* A thread may end, or be stopped, in the middle of its last record. */
		bool has_skipped = ring_skip_stalled(&channel->ring);
		if (has_skipped || (!has_ended && !channel->is_stuck))
			fault(FAULT_BAD_RECORD,
			      "the ring of process %d holds a damaged or unfinished record",
			      channel->pid);
		channel->is_stuck = !has_skipped;
		if (!has_skipped)
			return NULL;
		state = ring_peek(&channel->ring, &record, &channel->peeked_size);
	}
	channel->stalled_since_ns = 0;
	if (state != RING_READY)
		return NULL;
	memcpy(record_copy, record, channel->peeked_size);
	return seal_copy(channel->peeked_size);
}

static const struct wire_header *peek_socket(struct channel *channel)
{
	ssize_t size = recv(channel->socket, record_copy, WIRE_MAX_RECORD, MSG_DONTWAIT | MSG_PEEK);
	if (size < 0 &&
	    errno == ECONNRESET) /* It left rules unread; its own records are still there. */
		size = recv(channel->socket, record_copy, WIRE_MAX_RECORD, MSG_DONTWAIT | MSG_PEEK);
	if (size <= 0)
		return NULL;
	if ((size_t)size < sizeof(struct wire_header))
		memset(record_copy, 0, sizeof(struct wire_header));
	return seal_copy(MAX((size_t)size, sizeof(struct wire_header)));
}

const struct wire_header *channel_peek(struct channel *channel, bool has_ended, int64_t now_ns)
{
	return channel->ring.control ? peek_ring(channel, has_ended, now_ns) : peek_socket(channel);
}

void channel_accept(struct channel *channel)
{
	if (channel->ring.control)
		ring_consume(&channel->ring, channel->peeked_size);
	else if (recv(channel->socket, NULL, 0, MSG_DONTWAIT) < 0 && errno == ECONNRESET)
		recv(channel->socket, NULL, 0, MSG_DONTWAIT);
}

void channel_beat(struct channel *channel, int64_t now_ns)
{
	int unread = 0;
	if (channel->ring.control) {
		atomic_fetch_add_explicit(&channel->ring.control->heartbeat, 1,
					  memory_order_relaxed);
	} else if (now_ns - channel->last_notice_ns >= NOTICE_INTERVAL_NS) {
		channel->last_notice_ns = now_ns;
		/* An idle sampler reads nothing, and these must not crowd out what matters. */
		if (ioctl(channel->socket, SIOCOUTQ, &unread) != 0 || unread == 0)
			channel_notify(channel, WIRE_NOTICE_WORKING, "");
	}
}

void channel_set_rate(struct channel *channel, uint32_t rate)
{
	struct wire_rate record = { { .size = sizeof record, .type = WIRE_RATE }, .rate = rate };
	if (channel->ring.control)
		channel->ring.control->rate = rate;
	else
		send_with_fd(channel->socket, &record, sizeof record, -1);
}

int64_t channel_resumed_ns(const struct channel *channel)
{
	return channel->ring.control ? channel->ring.control->resumed_ns : 0;
}

void channel_send_rules(struct channel *channel, uint64_t identity, uint64_t elf_addr,
			const struct rule_page *page)
{
	if (channel->ring.control) {
		rule_table_add(&channel->rules, identity, elf_addr, page);
		return;
	}
	uint64_t key = scramble(identity + elf_addr / RULE_PAGE_BYTES),
		 *sent = &channel->sent_pages[key % COUNT_OF(channel->sent_pages)];
	if (*sent == key)
		return;
	size_t size = align_up(sizeof(struct wire_rules) + rule_page_size(page), WIRE_ALIGNMENT);
	AUTO_FREE struct wire_rules *record = xcalloc(1, size);
	*record = (struct wire_rules){ { .size = size, .type = WIRE_RULES }, identity, elf_addr };
	memcpy(record->page, page, rule_page_size(page));
	if (send_with_fd(channel->socket, record, size, -1))
		*sent = key;
}

void channel_set_interpreter(struct channel *channel, const struct interpreter *interpreter)
{
	struct wire_interpreter record = { .header = { .size = sizeof record,
						       .type = WIRE_INTERPRETER } };
	interpreter_publish(channel->ring.control ? &channel->ring.control->interpreter
						  : &record.interpreter,
			    interpreter);
	if (!channel->ring.control)
		send_with_fd(channel->socket, &record, sizeof record, -1);
}

void channel_notify(struct channel *channel, enum wire_notice_kind kind, const char *text)
{
	struct wire_notice notice = { .header = { .size = sizeof notice, .type = WIRE_NOTICE },
				      .kind = kind };
	snprintf(notice.text, sizeof notice.text, "%s", text);
	struct ring_control *control = channel->ring.control;
	if (!control) {
		send_with_fd(channel->socket, &notice, sizeof notice, -1);
		return;
	}
	memcpy(control->notice_text, notice.text, sizeof notice.text);
	control->notice_kind = kind;
	syscall(SYS_futex, &control->notice_kind, FUTEX_WAKE, INT_MAX);
}
