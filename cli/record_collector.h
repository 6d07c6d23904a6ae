/* cli/record_collector.h: the private collector that `sleepy record` starts. */
#pragma once
#include "common/error.h"
#include "common/tree.h"

#include <sys/types.h>

/* Fills in `tree`. `duration` may be NULL. The caller owns *outcome_fd, which becomes readable when
 * the file has been written, or will not be. */
MUST_CHECK bool collector_start(const char *sleepyd, const char *output, pid_t root,
				const char *duration, struct tree *tree, int *outcome_fd,
				struct error *err);

/* Waits for that. */
MUST_CHECK bool collector_await_file(int outcome_fd, struct error *err);
