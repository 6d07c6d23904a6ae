/* sampler/transport/connect.h: making one link: the socket, the ring and the greeting. One caller
 * at a time; safe in signal context. */
#pragma once
#include "sampler/transport/connection.h"

/* Does not connect to `known_peer` again: a collector that is only stopped still has our ring. */
enum link_outcome connect_link(struct link *link, uint32_t epoch, bool resumed, int known_peer);

/* Whether the socket is the transport, so that it must be opened in the program's own table. */
bool connect_keeps_socket(void);
bool connect_aims_at_service(void); /* Rather than at a private collector. */

static inline size_t link_mapping_size(const struct link *link)
{
	return ring_mapping_size(link->ring.capacity) + RULE_TABLE_SIZE;
}
