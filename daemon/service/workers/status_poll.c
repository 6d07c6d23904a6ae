#include "daemon/service/workers/status_poll.h"

#include "common/clock.h"
#include "daemon/service/metrics.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum { MAX_SERVICES = 1 << 16 };
#define MAX_DELAY_NS (900 * MILLISECOND_NS)
#define MAX_FIGURE (INT64_MAX / MAX_SERVICES) /* So that sums cannot overflow. */

struct survey {
	uint64_t id;
	survey_done *on_done;
	void *context;
	worker_set awaited;
	size_t unasked; /* Workers that have stopped reading. */
	ARRAY(struct service_tally) services;
	struct timer timer;
	struct survey *prev, *next;
};

static struct survey *surveys;

void survey_cancel(struct survey *survey)
{
	DL_DELETE(surveys, survey);
	loop_cancel_timer(&survey->timer);
	ARRAY_FOREACH(service, survey->services)
		free(service->name);
	free(survey->services.items);
	free(survey->awaited.items);
	free(survey);
}

static int compare_services(const void *left, const void *right)
{
	const struct service_tally *a = left, *b = right;
	return a->uid != b->uid ? (a->uid < b->uid ? -1 : 1) : strcmp(a->name, b->name);
}

/* A user may have several workers. */
static void merge_services(struct survey *survey)
{
	struct service_tally *all = survey->services.items;
	size_t kept = 0;
	if (all)
		qsort(all, survey->services.count, sizeof *all, compare_services);
	ARRAY_FOREACH(service, survey->services) {
		if (!kept || compare_services(&all[kept - 1], service) != 0) {
			all[kept++] = *service;
			continue;
		}
		struct service_tally *same = &all[kept - 1];
		same->processes += service->processes;
		same->threads += service->threads;
		same->hz = MAX(same->hz, service->hz);
		same->samples += service->samples;
		same->lost_samples += service->lost_samples;
		free(service->name);
	}
	survey->services.count = kept;
}

static void finish(void *context)
{
	struct survey *survey = context;
	merge_services(survey);
	tally_set(GAUGE_SILENT_WORKERS, (int64_t)(survey->unasked + survey->awaited.count));
	survey->on_done(survey->context, survey->services.items, survey->services.count);
	survey_cancel(survey);
}

static void count_out(struct survey *survey, const struct worker *worker)
{
	if (worker_set_remove(&survey->awaited, worker) && !survey->awaited.count)
		loop_set_timer(&survey->timer, 0, finish, survey);
}

struct survey *survey_start(survey_done *on_done, void *context)
{
	static uint64_t last_id;
	struct survey *survey = xcalloc(1, sizeof *survey);
	survey->id = ++last_id;
	survey->on_done = on_done;
	survey->context = context;
	DL_APPEND(surveys, survey);
	for (struct worker *worker = NULL; (worker = crew_next(worker));)
		if (worker_tell(worker, (struct message){ MESSAGE_SURVEY, .id = survey->id }))
			ARRAY_PUSH(survey->awaited, worker);
		else
			survey->unasked++;
	loop_set_timer(&survey->timer,
		       survey->awaited.count ? clock_ns(CLOCK_MONOTONIC) + MAX_DELAY_NS : 0, finish,
		       survey);
	return survey;
}

static int64_t bounded(int64_t figure)
{
	return MAX(0, MIN(figure, MAX_FIGURE));
}

void survey_take(struct worker *worker, const struct message *message)
{
	struct survey *survey;
	DL_SEARCH_SCALAR(surveys, survey, id, message->id);
	if (survey && message->type == MESSAGE_SURVEYED)
		count_out(survey, worker);
	else if (survey && survey->services.count < MAX_SERVICES)
		ARRAY_PUSH(survey->services,
			   (struct service_tally){ xstrdup(message->text), worker_user(worker).uid,
						   bounded(message->service.processes),
						   bounded(message->service.threads),
						   bounded(message->service.hz),
						   bounded(message->service.samples),
						   bounded(message->service.lost_samples) });
}

void survey_forget(struct worker *worker)
{
	struct survey *survey;
	DL_FOREACH(surveys, survey)
		count_out(survey, worker);
}
