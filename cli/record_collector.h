/* cli/record_collector.h: the private collector that `sleepy record` starts. */
#pragma once
#include "common/error.h"
#include "common/tree.h"

#include <limits.h>
#include <sys/types.h>

/* Finds libsleepy.so or sleepyd, by where `sleepy` itself is. */
MUST_CHECK bool find_product(const char *name, char path[PATH_MAX], struct error *err);

/* Fills in `tree`. `duration` may be NULL. The caller owns *outcome_fd, which becomes readable when
 * the file has been written, or will not be. */
MUST_CHECK bool collector_start(const char *output, pid_t root, const char *duration,
				struct tree *tree, int *outcome_fd, struct error *err);

/* Waits for that. */
/* `is_empty` may be NULL. It tells of a failure that is only an exact mode's lack of calls. */
MUST_CHECK bool collector_await_file(int outcome_fd, bool *is_empty, struct error *err);
/* Prints the top of its report, and where it is, on stderr. */
MUST_CHECK bool collector_show_file(const char *path, struct error *err);
