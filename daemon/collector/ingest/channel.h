/* daemon/collector/ingest/channel.h: the collector's end of one sampler's transport: a ring, or a
 * socket. */
#pragma once
#include "common/error.h"
#include "common/protocol/ring.h"
#include "unwind/rule_table.h"

struct channel {
	struct ring ring; /* Its control is NULL where the socket is the transport... */
	struct rule_table rules;
	int socket; /* ...and this is -1 where the ring is. */
	int pid;    /* For the log; its owner sets it. */
	int64_t stalled_since_ns, last_notice_ns;
	bool is_stuck; /* Nothing sound follows the stalled record. */
	uint32_t peeked_size;
	uint64_t sent_pages[64]; /* The latest on the socket, by hash, so as not to repeat them. */
};

/* Neither descriptor is taken over. `memfd` is -1 where the socket is the transport. */
MUST_CHECK bool channel_open(struct channel *channel, const struct wire_hello *wire, int socket,
			     int memfd, struct error *err);
void channel_close(struct channel *channel);

/* A private copy of the next record, with its size checked and a NUL after it, or NULL. It lasts
 * until the next call for any channel, and is offered again until channel_accept(). If the writer
 * `has_ended`, an unfinished record is passed over at once. */
const struct wire_header *channel_peek(struct channel *channel, bool has_ended, int64_t now_ns);
void channel_accept(struct channel *channel);

/* Shows the sampler that the collector is alive. */
void channel_beat(struct channel *channel, int64_t now_ns);
void channel_set_rate(struct channel *channel, uint32_t rate);
/* When the sampler turned to this channel from an earlier one; 0 if it does not say. */
int64_t channel_resumed_ns(const struct channel *channel);
/* The sampler has needed this page of the module that has that identity. */
void channel_send_rules(struct channel *channel, uint64_t identity, uint64_t elf_addr,
			const struct rule_page *page);
void channel_set_interpreter(struct channel *channel, const struct interpreter *interpreter);
void channel_notify(struct channel *channel, enum wire_notice_kind kind, const char *text);
