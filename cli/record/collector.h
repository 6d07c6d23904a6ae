/* cli/record/collector.h: the private collector that `sleepy record` starts. */
#pragma once
#include "common/protocol/output.h"
#include "common/protocol/process_tree.h"

#include <limits.h>
#include <sys/types.h>

/* Finds libsleepy.so or sleepyd, by where `sleepy` itself is. */
MUST_CHECK bool find_product(const char *name, char path[PATH_MAX], struct error *err);

/* Takes over the stream, and fills in `tree`. `duration` may be NULL. The caller owns *outcome_fd,
 * which becomes readable when the file has been written, or will not be. */
MUST_CHECK bool collector_start(struct output *output, pid_t root, const char *duration,
				struct tree *tree, int *outcome_fd, struct error *err);

/* Waits for that. `lacks_profile` is false also if it had to be saved elsewhere, as the error says.
 * `is_empty` tells of a failure that is only an exact mode's lack of calls. */
struct outcome {
	bool is_written, lacks_profile, is_empty;
	struct error error;
};
struct outcome collector_await_file(int outcome_fd, const struct output *output);
/* Prints the top of its report, and where it is, on stderr. */
MUST_CHECK bool collector_show_file(const struct output *output, struct error *err);
