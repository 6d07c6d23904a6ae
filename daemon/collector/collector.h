/* daemon/collector/collector.h: the clients, and the rounds in which they are attended to. What
 * becomes of their samples is up to a policy: daemon/collector/private.c or
 * daemon/service/worker/windows.c. */
#pragma once
#include "daemon/collector/account/account.h"
#include "daemon/collector/ingest/hello.h"

struct policy {
	/* Returns the recording for a new client, which must last until it has left; NULL refuses
	 * it. */
	struct recording *(*admit)(const struct hello *hello, struct error *err);
	/* A client that was admitted has added its last sample. */
	void (*on_leave)(struct recording *recording);
	/* Comes first, and may name another process that the sender speaks for. May be NULL. */
	void (*identify)(struct hello *hello);
	/* A client is let go when its exec has brought no new hello for so long; 0 for never. */
	int64_t max_exec_ns;
};

struct census {
	size_t active;	/* Clients that still add samples. */
	size_t waiting; /* For collector_notify(). */
	/* Processes that have connected, and children that those have announced, since the start.
	 */
	size_t arrivals, spawns;
};

/* Takes over `listener`; with -1, connections come by handshake_adopt(). The event loop must be
 * open.
 */
void collector_open(int listener, const struct policy *policy);
void collector_close(void);

/* Makes a client, as a hello does; see daemon/collector/ingest/handshake.h. */
MUST_CHECK bool collector_take(const struct hello *hello, int socket, int memfd, struct error *err);
bool collector_has(int pid);
bool collector_follows(int pid); /* The same, unless it has since called exec. */

/* Waits for the next event or round, though not past `deadline_ns`, and handles it. */
void collector_turn(int64_t deadline_ns);
struct census collector_census(void);
struct client;
void collector_visit(void (*visit)(struct client *client)); /* The active ones. */

/* Brings every recording up to date. */
void collector_flush(enum reconcile_reason reason);
/* Closes all accounts and takes no more clients. `for_good` tells the samplers to stop. */
void collector_finish(bool for_good);
/* Answers the clients that are waiting at their exit. */
void collector_notify(enum wire_notice_kind kind, const char *text);
