#include "daemon/service/worker/worker.h"

#include "common/clock.h"
#include "common/os/broker.h"
#include "common/os/faults.h"
#include "common/os/log.h"
#include "daemon/collector/ingest/handshake.h"
#include "daemon/collector/output/writer.h"
#include "daemon/service/worker/idle_adopt.h"
#include "daemon/service/worker/windows.h"
#include "daemon/service/workers/worker_launch.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#define MAX_IDLE_NS (120 * SECOND_NS)
#define MAX_NAMING_AT_END_NS (20 * SECOND_NS)

static struct mailbox front;
static uint64_t connections;
static bool is_stopping, has_closed_books;

static void take_connection(int lent)
{
	connections++;
	int fd = lent < 0 ? -1 : fcntl(lent, F_DUPFD_CLOEXEC, 0);
	if (fd >= 0)
		intake_adopt(fd);
	else
		fault(FAULT_NO_DESCRIPTORS, "a connection was lost: too many open files");
}

static void on_message(void *unused, const struct message *message, int fd)
{
	(void)unused;
	if (has_closed_books)
		return;
	if (message->type == MESSAGE_STOP)
		is_stopping = true;
	else if (message->type == MESSAGE_CONNECTION)
		take_connection(fd);
	else if (message->type == MESSAGE_ORPHAN)
		adopt(message->orphan.pid, message->orphan.card_address);
	else
		books_take(message);
}

static void on_closed(void *unused)
{
	(void)unused;
	_exit(0); /* Nobody is left to take the profiles. */
}

static void send_log_line(const char *line)
{
	mailbox_send(&front, (struct message){ MESSAGE_LOG, .text = line }, -1);
}

/* The collector's own user keeps a worker, and with it the symbols that it has read. */
static void serve(bool ends_when_idle)
{
	int64_t busy_ns = clock_ns(CLOCK_MONOTONIC);
	while (!is_stopping && !loop_was_asked_to_stop() && !broker_has_died()) {
		int64_t now_ns = clock_ns(CLOCK_MONOTONIC), due_ns = books_attend(now_ns);
		if (!books_are_empty()) {
			busy_ns = now_ns;
		} else if (ends_when_idle && now_ns - busy_ns > MAX_IDLE_NS) {
			busy_ns = now_ns;
			mailbox_send(&front,
				     (struct message){ MESSAGE_IDLE, .connections = connections },
				     -1);
		}
		collector_turn(due_ns);
	}
}

bool worker_run(struct error *err)
{
	struct commission commission;
	if (!worker_read_commission(&commission, err) || !loop_open(err))
		return false;
	signal(SIGHUP, SIG_IGN); /* Whoever sends it to every sleepyd means the front. */
	front = (struct mailbox){ .on_message = on_message, .on_closed = on_closed };
	mailbox_open(&front, WORKER_SOCKET_FD);
	log_redirect(send_log_line);
	bool is_guest = commission.rights.user.uid != geteuid();
	bool has_rights = worker_take_up_rights(&commission, err);
	rights_free(&commission.rights);
	if (!has_rights)
		return false;
	books_open(&front);
	collector_open(-1, &books_policy);
	serve(is_guest);

	has_closed_books = true;
	collector_finish(false);
	books_close();
	writer_hurry(clock_ns(CLOCK_MONOTONIC) + MAX_NAMING_AT_END_NS);
	while (!writer_is_idle())
		collector_turn(INT64_MAX);
	books_send_counts();
	while (mailbox_backlog(&front))
		collector_turn(INT64_MAX);
	collector_close();
	broker_close();
	return true;
}
