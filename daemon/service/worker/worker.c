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

static struct mailbox supervisor;
static uint64_t connections;
static bool is_stopping, has_closed_windows;

static void take_connection(int lent)
{
	connections++;
	int fd = lent < 0 ? -1 : fcntl(lent, F_DUPFD_CLOEXEC, 0);
	if (fd >= 0)
		handshake_adopt(fd);
	else
		fault(FAULT_NO_DESCRIPTORS, "a connection was lost: too many open files");
}

static void on_message(void *unused, const struct message *message, int fd)
{
	(void)unused;
	if (has_closed_windows)
		return;
	if (message->type == MESSAGE_STOP)
		is_stopping = true;
	else if (message->type == MESSAGE_CONNECTION)
		take_connection(fd);
	else if (message->type == MESSAGE_IDLE_PROCESS)
		adopt(message->idle_process.pid, message->idle_process.rendezvous_address);
	else
		windows_take(message);
}

static void on_closed(void *unused)
{
	(void)unused;
	_exit(0); /* Nobody is left to take the profiles. */
}

static void send_log_line(const char *line)
{
	mailbox_send(&supervisor, (struct message){ MESSAGE_LOG, .text = line }, -1);
}

/* The collector's own user keeps a worker, and with it the symbols that it has read. */
static void serve(bool ends_when_idle)
{
	int64_t busy_ns = clock_ns(CLOCK_MONOTONIC);
	while (!is_stopping && !loop_was_asked_to_stop() && !broker_has_died()) {
		int64_t now_ns = clock_ns(CLOCK_MONOTONIC), due_ns = windows_attend(now_ns);
		if (!windows_are_empty()) {
			busy_ns = now_ns;
		} else if (ends_when_idle && now_ns - busy_ns > MAX_IDLE_NS) {
			busy_ns = now_ns;
			mailbox_send(&supervisor,
				     (struct message){ MESSAGE_IDLE, .connections = connections },
				     -1);
		}
		collector_turn(due_ns);
	}
}

bool worker_run(struct error *err)
{
	struct worker_config worker_config;
	if (!worker_read_config(&worker_config, err) || !loop_open(err))
		return false;
	signal(SIGHUP, SIG_IGN); /* Whoever sends it to every sleepyd means the supervisor. */
	supervisor = (struct mailbox){ .on_message = on_message, .on_closed = on_closed };
	mailbox_open(&supervisor, WORKER_SOCKET_FD);
	log_redirect(send_log_line);
	bool is_guest = worker_config.rights.user.uid != geteuid();
	bool has_rights = worker_take_up_rights(&worker_config, err);
	rights_free(&worker_config.rights);
	if (!has_rights)
		return false;
	windows_open(&supervisor);
	collector_open(-1, &windows_policy);
	serve(is_guest);

	has_closed_windows = true;
	collector_finish(false);
	windows_close();
	writer_hurry(clock_ns(CLOCK_MONOTONIC) + MAX_NAMING_AT_END_NS);
	while (!writer_is_idle())
		collector_turn(INT64_MAX);
	windows_send_counts();
	while (mailbox_backlog(&supervisor))
		collector_turn(INT64_MAX);
	collector_close();
	broker_close();
	return true;
}
