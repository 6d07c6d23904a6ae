/* sampler/transport/connect.h: making one connection: the socket, the ring and the hello. One
 * caller at a time; safe in signal context. */
#pragma once
#include "sampler/transport/connection.h"

/* Does not connect to `known_peer` again: a collector that is only stopped still has our ring. */
enum connection_outcome connect_to_collector(struct connection *connection, uint32_t epoch,
					     bool resumed, int known_peer);

/* Whether the socket is the transport, so that it must be opened in the program's own table. */
bool connect_keeps_socket(void);
bool connect_aims_at_service(void); /* Rather than at a private collector. */

static inline size_t connection_mapping_size(const struct connection *connection)
{
	return ring_mapping_size(connection->ring.capacity) + connection->rules.size;
}
