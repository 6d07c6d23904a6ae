/* daemon/service/workers/status_poll.h: which services have processes now, as the workers say. */
#pragma once
#include "daemon/service/workers/workers.h"

struct service_counts {
	char *name; /* Any bytes. */
	uid_t uid;
	int64_t processes, threads;
	int64_t hz; /* The highest among its processes; 0 if it is switched off. */
	int64_t samples, lost_samples; /* Since it last had no process. */
};

struct status_poll;

/* `services` is lent. During the call counters are up to date, and GAUGE_SILENT_WORKERS says how
 * many answers are missing. */
typedef void status_poll_done(void *context, const struct service_counts *services, size_t count);

/* Asks the workers. on_done comes from the event loop, within a second. */
struct status_poll *status_poll_start(status_poll_done *on_done, void *context);
/* on_done is not called. */
void status_poll_cancel(struct status_poll *status_poll);

void status_poll_take(struct worker *worker, const struct message *message);
void status_poll_forget(struct worker *worker); /* It has ended. */
