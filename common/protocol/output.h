/* common/protocol/output.h: where a recording is to go, worked out before the run by the process
 * that was told. Nothing here allocates, as the sampler uses it too. */
#pragma once
#include "common/error.h"

#include <limits.h>

struct output {
	char path[PATH_MAX]; /* Absolute. Unless there is a stream, any process may open it. */
	int stream; /* The caller's to close: a copy of one of its descriptors, or a device; or -1.
		     */
	bool is_stream; /* Also once that has been closed. */
};

/* Expands %e, %p, %t and %%, and takes "-" for standard output. Refuses what could not be written,
 * and a program. */
MUST_CHECK bool output_open(const char *pattern, const char *program, int pid, struct output *out,
			    struct error *err);
