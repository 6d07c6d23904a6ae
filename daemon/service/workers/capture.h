/* daemon/service/workers/capture.h: a profile of the next few seconds, beside the windows. Several
 * may overlap. */
#pragma once
#include "daemon/service/workers/workers.h"

struct capture;

/* Each of `files` is lent, and holds a symbolised, gzipped pprof profile of one user's processes.
 * There are none if nothing was sampled. Users made them, so they are read in a subprocess.
 * `warning` is NULL, or says whose part is missing. */
typedef void capture_done(void *context, const int *files, size_t count, const char *warning);

/* `service` is NULL for all. on_done comes at most 2.5 s after the duration: what the symbolizer
 * has not named in time keeps its offsets. One of no duration also has what each process has
 * allocated since it began. */
struct capture *capture_start(const char *service, int64_t duration_ns, capture_done *on_done,
			      void *context);
/* on_done is not called. */
void capture_cancel(struct capture *capture);

void capture_admit(struct worker *worker); /* It has just started. */
void capture_take(struct worker *worker, const struct message *message, int file); /* Lent. */
void capture_forget(struct worker *worker); /* It has ended. */
