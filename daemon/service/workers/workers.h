/* daemon/service/workers/workers.h: the supervisor's view of its workers. Each is a collector of
 * its own, with the rights of the clients that it serves, so a root service reads nothing of a
 * user's as root. */
#pragma once
#include "daemon/service/config/config.h"
#include "daemon/service/message.h"
#include "daemon/service/workers/worker_launch.h"

struct worker;

struct workers_handlers {
	void (*on_start)(struct worker *worker);
	/* What is left to the caller. All is lent. */
	void (*on_message)(struct worker *worker, const struct message *message, int fd);
	void (*on_end)(struct worker *worker);
	/* Clients were left without a worker, and could have one now. */
	void (*on_clients_missed)(void);
};

void workers_open(const struct workers_handlers *handlers);
/* `config` must last until the next call. */
void workers_configure(const struct config *config);

/* Hands a client to the worker for its user, or refuses it. `connection` stays the caller's. */
void workers_take(int connection);
void workers_adopt(const struct rights *rights, int pid,
		   uint64_t rendezvous_address); /* See daemon/service/supervisor/idle_scan.h. */

/* Those that still take clients, in turn; NULL starts and ends the round. */
struct worker *workers_next(const struct worker *worker);
/* False if it has stopped reading. */
bool worker_tell(struct worker *worker, struct message message);
struct user worker_user(const struct worker *worker);

/* Has them all hand in what they hold, and end. */
void workers_finish(void);
bool workers_is_gone(void);

/* The workers whose answers are awaited. It starts zeroed, and its owner frees `items`. */
typedef ARRAY(struct worker *) worker_set;
bool worker_set_remove(worker_set *set, const struct worker *worker); /* Whether it was there. */
