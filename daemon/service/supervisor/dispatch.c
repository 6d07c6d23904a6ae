#include "daemon/service/supervisor/dispatch.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/acceptor.h"
#include "common/os/faults.h"
#include "common/os/fd_passing.h"
#include "common/protocol/status.h"
#include "daemon/service/supervisor/status.h"
#include "daemon/service/workers/workers.h"

#include <errno.h>
#include <utlist.h>

enum { MAX_SILENT_PER_USER = 256, SPARE_DESCRIPTORS = 16 };
#define MAX_SILENCE_NS (10 * SECOND_NS)

struct caller {
	struct watch watch;
	struct ucred peer;
	int64_t accepted_ns;
	struct caller *prev, *next;
};

static struct acceptor acceptor;
static struct caller *callers; /* The oldest first. */
static struct timer timer;

static void drop(struct caller *caller)
{
	loop_remove(&caller->watch);
	DL_DELETE(callers, caller);
	free(caller);
}

/* False while it has said nothing. */
static bool pass_on(int connection)
{
	struct wire_status first = { 0 };
	ssize_t size = recv(connection, &first, sizeof first, MSG_PEEK | MSG_DONTWAIT);
	if (size < 0 && errno == EAGAIN)
		return false;
	if (first.header.type == WIRE_STATUS && first.magic == WIRE_MAGIC)
		status_answer(connection);
	else if (size > 0)
		workers_take(connection);
	return true;
}

static void attend(void *context)
{
	struct caller *caller = context;
	if (pass_on(caller->watch.fd))
		drop(caller);
}

static void give_up_on(struct caller *caller)
{
	if (!pass_on(caller->watch.fd))
		fault(FAULT_STALLED_CLIENT, "process %d connected, but said nothing",
		      caller->peer.pid);
	drop(caller);
}

static void drop_silent(void *unused)
{
	(void)unused;
	while (callers && clock_ns(CLOCK_MONOTONIC) - callers->accepted_ns >= MAX_SILENCE_NS)
		give_up_on(callers);
	if (callers)
		loop_set_timer(&timer, callers->accepted_ns + MAX_SILENCE_NS, drop_silent, NULL);
}

/* The room is taken from the user who needs it, or failing that from whoever has waited longest. */
static void make_room(const struct caller *newest)
{
	struct caller *caller, *oldest = NULL;
	size_t count = 0;
	DL_FOREACH(callers, caller)
		if (caller->peer.uid == newest->peer.uid && count++ == 0)
			oldest = caller;
	if (count >= MAX_SILENT_PER_USER ||
	    (callers && descriptors_are_short(newest->watch.fd, SPARE_DESCRIPTORS)))
		give_up_on(oldest ? oldest : callers);
}

static void on_connection(int fd)
{
	struct ucred peer = socket_peer(fd);
	/* A process's earlier image, still waiting here, must be greeted before its later one. */
	struct caller *caller, *next;
	DL_FOREACH_SAFE(callers, caller, next)
		if (caller->peer.pid == peer.pid)
			attend(caller);
	if (pass_on(fd)) {
		close(fd);
		return;
	}
	caller = xcalloc(1, sizeof *caller);
	caller->peer = peer;
	caller->accepted_ns = clock_ns(CLOCK_MONOTONIC);
	loop_add(&caller->watch, fd, attend, caller);
	make_room(caller);
	DL_APPEND(callers, caller);
	drop_silent(NULL);
}

void dispatch_open(int listener, void (*on_clients_missed)(void))
{
	acceptor_open(&acceptor, listener, on_connection);
	acceptor.on_overflow = on_clients_missed;
}

void dispatch_close(void)
{
	acceptor_catch_up(&acceptor);
	acceptor_close(&acceptor);
	loop_cancel_timer(&timer);
	while (callers) {
		pass_on(callers->watch.fd);
		drop(callers);
	}
}
