#include "daemon/service/workers/workers.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/faults.h"
#include "common/os/fd_passing.h"
#include "common/os/log.h"
#include "daemon/service/metrics.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <utlist.h>

enum { MAX_WORKERS = 256, MAX_WORKERS_PER_USER = 4 };
enum { MAX_BACKLOG = 4096 }; /* Each search finds a stopped worker's sleepers anew. */
#define MAX_FINISH_NS (45 * SECOND_NS)

struct worker {
	struct rights rights;
	pid_t pid;
	struct mailbox mailbox;
	uint64_t connections;
	bool is_finishing, has_missed_clients;
	struct timer deadline;
	struct worker *prev, *next;
};

static const struct workers_handlers *handlers;
static const struct config *config;
static struct worker *workers;

void workers_open(const struct workers_handlers *new_handlers)
{
	handlers = new_handlers;
}

struct worker *workers_next(const struct worker *worker)
{
	struct worker *next = worker ? worker->next : workers;
	while (next && next->is_finishing)
		next = next->next;
	return next;
}

struct user worker_user(const struct worker *worker)
{
	return worker->rights.user;
}

bool worker_tell(struct worker *worker, struct message message)
{
	if (mailbox_backlog(&worker->mailbox) && message.type != MESSAGE_END_CAPTURE &&
	    message.type != MESSAGE_CANCEL_CAPTURE)
		return false;
	mailbox_send(&worker->mailbox, message, -1);
	return true;
}

static void send_settings(struct worker *worker)
{
	ARRAY_FOREACH(rule, config->rules)
		mailbox_send(&worker->mailbox,
			     (struct message){ MESSAGE_RULE, .rule = { rule->hz, rule->enabled },
					       .text = rule->pattern },
			     -1);
	mailbox_send(&worker->mailbox,
		     (struct message){ MESSAGE_SETTINGS,
				       .settings = { config->window_ns, config->max_processes,
						     config->poll_budget } },
		     -1);
}

void workers_configure(const struct config *new_config)
{
	config = new_config;
	for (struct worker *worker = NULL; (worker = workers_next(worker));)
		send_settings(worker);
}

static void kill_worker(void *worker)
{
	kill(((struct worker *)worker)->pid, SIGKILL);
}

static void finish(struct worker *worker)
{
	worker->is_finishing = true;
	mailbox_send(&worker->mailbox, (struct message){ .type = MESSAGE_STOP }, -1);
	kill(worker->pid, SIGCONT); /* Its user may have stopped it. */
	loop_set_timer(&worker->deadline, clock_ns(CLOCK_MONOTONIC) + MAX_FINISH_NS, kill_worker,
		       worker);
}

static void on_message(void *context, const struct message *message, int fd)
{
	struct worker *worker = context;
	uid_t uid = worker->rights.user.uid;
	if (worker->has_missed_clients && !worker->is_finishing &&
	    !mailbox_backlog(&worker->mailbox)) {
		worker->has_missed_clients = false;
		handlers->on_clients_missed();
	}
	switch (message->type) {
	case MESSAGE_LOG: /* A worker thins out its own lines, unless it has been taken over. */
		if (uid == geteuid())
			log_line("%s", message->text);
		else
			log_trouble("user %u: %s", uid, message->text);
		break;
	case MESSAGE_COUNT:
		if (message->count.counter >= 0 && message->count.counter < COUNTER_COUNT)
			metrics_count(message->count.counter, message->count.amount);
		break;
	case MESSAGE_IDLE:
		if (!worker->is_finishing && message->connections == worker->connections)
			finish(worker);
		break;
	default:
		handlers->on_message(worker, message, fd);
	}
}

static void on_closed(void *context)
{
	struct worker *worker = context;
	mailbox_close(&worker->mailbox);
	loop_cancel_timer(&worker->deadline);
	DL_DELETE(workers, worker);
	handlers->on_end(worker);
	if (!worker->is_finishing)
		handlers->on_clients_missed();
	int status = 0;
	kill_worker(worker); /* One that is exiting keeps its status. */
	waitpid(worker->pid, &status, 0);
	if (status) {
		metrics_count(COUNTER_WORKER_FAILURES, 1);
		log_trouble("the worker for user %u ended (%s), so its open windows are lost",
			    worker->rights.user.uid,
			    WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
						: "it failed, or used more than max-memory");
	}
	rights_free(&worker->rights);
	free(worker);
}

static struct worker *start_worker(const struct rights *rights, struct error *err)
{
	size_t count = 0, users_count = 0;
	struct worker *worker;
	DL_FOREACH(workers, worker) {
		count++;
		users_count += worker->rights.user.uid == rights->user.uid && !worker->is_finishing;
	}
	if (count >= MAX_WORKERS || users_count >= MAX_WORKERS_PER_USER) {
		error_set(err,
			  count >= MAX_WORKERS
				  ? "too many users have programs here"
				  : "its user has programs here under too many sets of groups");
		return NULL;
	}
	int socket;
	pid_t pid;
	if (!worker_launch(rights, config->max_memory, &pid, &socket, err))
		return NULL;
	worker = xcalloc(1, sizeof *worker);
	worker->rights = rights_copy(rights);
	worker->pid = pid;
	worker->mailbox = (struct mailbox){ .on_message = on_message,
					    .on_closed = on_closed,
					    .context = worker };
	mailbox_open(&worker->mailbox, socket);
	DL_APPEND(workers, worker);
	send_settings(worker);
	handlers->on_start(worker);
	return worker;
}

static struct worker *worker_with(const struct rights *rights, struct error *err)
{
	struct worker *worker = workers_next(NULL);
	while (worker && !rights_equal(&worker->rights, rights))
		worker = workers_next(worker);
	return worker ? worker : start_worker(rights, err);
}

void workers_adopt(const struct rights *rights, int pid, uint64_t rendezvous_address)
{
	struct error err;
	struct worker *worker = worker_with(rights, &err);
	if (worker && mailbox_backlog(&worker->mailbox) >= MAX_BACKLOG)
		worker->has_missed_clients = true;
	else if (worker)
		mailbox_send(&worker->mailbox,
			     (struct message){ MESSAGE_IDLE_PROCESS,
					       .idle_process = { pid, rendezvous_address } },
			     -1);
	else
		fault(FAULT_REFUSED_CLIENT, "cannot take up sleeping process %d: %s", pid,
		      err.message);
}

static bool hand_over(int connection, struct error *err)
{
	AUTO(rights_free) struct rights rights = { 0 };
	struct worker *worker =
		rights_for_client(connection, &rights, err) ? worker_with(&rights, err) : NULL;
	if (!worker)
		return false;
	if (!mailbox_try_send(&worker->mailbox, (struct message){ .type = MESSAGE_CONNECTION },
			      connection)) {
		worker->has_missed_clients = true;
		return error_set(err, "too many connections or descriptors are on their way to its "
				      "user's processes");
	}
	worker->connections++;
	return true;
}

void workers_take(int connection)
{
	struct error err;
	if (!hand_over(connection, &err))
		fault(FAULT_REFUSED_CLIENT, "turned process %d away: %s",
		      socket_peer(connection).pid, err.message);
}

void workers_finish(void)
{
	for (struct worker *worker; (worker = workers_next(NULL));)
		finish(worker);
}

bool workers_is_gone(void)
{
	return !workers;
}

bool worker_set_remove(worker_set *set, const struct worker *worker)
{
	ARRAY_FOREACH(member, *set) {
		if (*member == worker) {
			*member = set->items[--set->count];
			return true;
		}
	}
	return false;
}
