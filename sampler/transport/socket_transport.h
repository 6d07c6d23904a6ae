/* sampler/transport/socket_transport.h: carrying a connection's records over the socket, where a
 * memfd is refused. The program may close the descriptor or put its own file on that number, so it
 * is checked before each use; the connection is then marked broken. Safe in signal context. */
#pragma once
#include "sampler/transport/connection.h"

#include <time.h>

enum { SOCKET_MAX_STACK_COPY = 128 * 1024 }; /* A message must fit in the socket's buffer. */

void socket_transport_adopt(struct connection *connection, int socket);
void socket_transport_close(
	struct connection *connection); /* Does nothing for the other transport. */

/* Sends what the ring holds, as far as the socket takes it, and takes in rules and notices. */
void socket_transport_pump(struct connection *connection);
/* Pumps once something has arrived or the time is up. False if waiting is forbidden. */
bool socket_transport_wait(struct connection *connection, struct timespec *timeout);
