/* daemon/collector/ingest/handshake.h: the listening socket, and connections until they have said
 * who they are. */
#pragma once
#include "daemon/collector/ingest/hello.h"

struct handshake_handlers {
	/* The descriptors are only lent; `memfd` may be -1. False refuses the client. */
	bool (*on_hello)(const struct hello *hello, int socket, int memfd, struct error *err);
	/* A client has said all that it says at its start, and hung up. */
	void (*on_introduced)(int pid);
	/* Whether a process of another user may hand over files. */
	bool (*is_client)(int pid);
};

/* Takes over `listener`, which is -1 if another process accepts the connections. */
void handshake_open(int listener, const struct handshake_handlers *handlers);
void handshake_adopt(int connection); /* Takes it over. */
void handshake_close(void);

/* Handles all that has arrived, without waiting for the event loop's turn. */
void handshake_catch_up(void);
/* Drops connections that have been silent for long. */
void handshake_tidy(int64_t now_ns);
