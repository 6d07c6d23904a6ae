/* daemon/service/workers/status_poll.h: which services have processes now, as the workers say. */
#pragma once
#include "daemon/service/workers/workers.h"

struct service_tally {
	char *name; /* Any bytes. */
	uid_t uid;
	int64_t processes, threads;
	int64_t hz; /* The highest among its processes; 0 if it is switched off. */
	int64_t samples, lost_samples; /* Since it last had no process. */
};

struct survey;

/* `services` is lent. During the call counters are up to date, and GAUGE_SILENT_WORKERS says how
 * many answers are missing. */
typedef void survey_done(void *context, const struct service_tally *services, size_t count);

/* Asks the workers. on_done comes from the event loop, within a second. */
struct survey *survey_start(survey_done *on_done, void *context);
/* on_done is not called. */
void survey_cancel(struct survey *survey);

void survey_take(struct worker *worker, const struct message *message);
void survey_forget(struct worker *worker); /* It has ended. */
