/* common/os/acceptor.h: a listening socket in the event loop. It rests while descriptors have run
 * out.
 */
#pragma once
#include "common/os/event_loop.h"

/* It starts zeroed. Its owner keeps it in place while it is open. */
struct acceptor {
	void (*on_connection)(int fd); /* NULL unless it is open. */
	void (*on_overflow)(void); /* May be set once it is open: the queue may have been full. */
	struct watch watch;
	int socket;
	struct timer rest;
};

/* Takes over `listener`; `on_connection` takes over each connection, which never blocks. */
void acceptor_open(struct acceptor *acceptor, int listener, void (*on_connection)(int fd));
/* These two accept one that is not open. */
void acceptor_catch_up(struct acceptor *acceptor);
void acceptor_close(struct acceptor *acceptor);
