/* daemon/service/supervisor/supervisor.h: the supervisor of the listening collector. It owns the
 * socket, the store, HTTP and pushing; the collecting is done by its workers
 * (daemon/service/workers/workers.h). */
#pragma once
#include "common/error.h"
#include "common/memory.h"

struct flag {
	char *name; /* With its dashes. */
	const char *value;
};

/* What the command line said. It is laid over the file again at each SIGHUP. */
struct service_options {
	const char *config_file; /* NULL for the usual one. */
	ARRAY(struct flag) flags;
};

/* Runs until SIGTERM or SIGINT, then writes what it holds. Fails if that is not possible. */
MUST_CHECK bool service_run(const struct service_options *options, struct error *err);
