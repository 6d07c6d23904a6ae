#include "daemon/service/workers/status_poll.h"

#include "common/clock.h"
#include "daemon/service/metrics.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum { MAX_SERVICES = 1 << 16 };
#define MAX_DELAY_NS (900 * MILLISECOND_NS)
#define MAX_FIGURE (INT64_MAX / MAX_SERVICES) /* So that sums cannot overflow. */

struct status_poll {
	uint64_t id;
	status_poll_done *on_done;
	void *context;
	worker_set awaited;
	size_t unasked; /* Workers that have stopped reading. */
	ARRAY(struct service_counts) services;
	struct timer timer;
	struct status_poll *prev, *next;
};

static struct status_poll *status_polls;

void status_poll_cancel(struct status_poll *status_poll)
{
	DL_DELETE(status_polls, status_poll);
	loop_cancel_timer(&status_poll->timer);
	ARRAY_FOREACH(service, status_poll->services)
		free(service->name);
	free(status_poll->services.items);
	free(status_poll->awaited.items);
	free(status_poll);
}

static int compare_services(const void *left, const void *right)
{
	const struct service_counts *a = left, *b = right;
	return a->uid != b->uid ? (a->uid < b->uid ? -1 : 1) : strcmp(a->name, b->name);
}

/* A user may have several workers. */
static void merge_services(struct status_poll *status_poll)
{
	struct service_counts *all = status_poll->services.items;
	size_t kept = 0;
	if (all)
		qsort(all, status_poll->services.count, sizeof *all, compare_services);
	ARRAY_FOREACH(service, status_poll->services) {
		if (!kept || compare_services(&all[kept - 1], service) != 0) {
			all[kept++] = *service;
			continue;
		}
		struct service_counts *same = &all[kept - 1];
		same->processes += service->processes;
		same->threads += service->threads;
		same->hz = MAX(same->hz, service->hz);
		same->samples += service->samples;
		same->lost_samples += service->lost_samples;
		free(service->name);
	}
	status_poll->services.count = kept;
}

static void finish(void *context)
{
	struct status_poll *status_poll = context;
	merge_services(status_poll);
	metrics_set(GAUGE_SILENT_WORKERS,
		    (int64_t)(status_poll->unasked + status_poll->awaited.count));
	status_poll->on_done(status_poll->context, status_poll->services.items,
			     status_poll->services.count);
	status_poll_cancel(status_poll);
}

static void count_out(struct status_poll *status_poll, const struct worker *worker)
{
	if (worker_set_remove(&status_poll->awaited, worker) && !status_poll->awaited.count)
		loop_set_timer(&status_poll->timer, 0, finish, status_poll);
}

struct status_poll *status_poll_start(status_poll_done *on_done, void *context)
{
	static uint64_t last_id;
	struct status_poll *status_poll = xcalloc(1, sizeof *status_poll);
	status_poll->id = ++last_id;
	status_poll->on_done = on_done;
	status_poll->context = context;
	DL_APPEND(status_polls, status_poll);
	for (struct worker *worker = NULL; (worker = workers_next(worker));)
		if (worker_tell(worker,
				(struct message){ MESSAGE_STATUS_POLL, .id = status_poll->id }))
			ARRAY_PUSH(status_poll->awaited, worker);
		else
			status_poll->unasked++;
	loop_set_timer(&status_poll->timer,
		       status_poll->awaited.count ? clock_ns(CLOCK_MONOTONIC) + MAX_DELAY_NS : 0,
		       finish, status_poll);
	return status_poll;
}

static int64_t bounded(int64_t figure)
{
	return MAX(0, MIN(figure, MAX_FIGURE));
}

void status_poll_take(struct worker *worker, const struct message *message)
{
	struct status_poll *status_poll;
	DL_SEARCH_SCALAR(status_polls, status_poll, id, message->id);
	if (status_poll && message->type == MESSAGE_STATUS_POLLED)
		count_out(status_poll, worker);
	else if (status_poll && status_poll->services.count < MAX_SERVICES)
		ARRAY_PUSH(status_poll->services,
			   (struct service_counts){ xstrdup(message->text), worker_user(worker).uid,
						    bounded(message->service.processes),
						    bounded(message->service.threads),
						    bounded(message->service.hz),
						    bounded(message->service.samples),
						    bounded(message->service.lost_samples) });
}

void status_poll_forget(struct worker *worker)
{
	struct status_poll *status_poll;
	DL_FOREACH(status_polls, status_poll)
		count_out(status_poll, worker);
}
