/* service/service.h: the listening collector, which files each service's samples by window. */
#pragma once
#include "common/error.h"

#include <stdint.h>

struct service_options {
	const char *socket, *folder;
	int64_t window_ns;
};

/* Runs until SIGTERM or SIGINT, then writes what it holds. */
MUST_CHECK bool service_run(const struct service_options *options, struct error *err);
