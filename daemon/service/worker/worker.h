/* daemon/service/worker/worker.h: the process that collects for one user's clients, as the
 * supervisor hands them over. It writes to no disk, and knows no network. */
#pragma once
#include "common/error.h"

/* Runs until the supervisor tells it to stop, or SIGTERM does. */
MUST_CHECK bool worker_run(struct error *err);
