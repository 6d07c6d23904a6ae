/* daemon/service/push/sender.h: one round of sending the oldest windows of the spool. For a
 * subprocess that starts as the collector's user: it opens the files, then gives up root's rights
 * for good. */
#pragma once
#include "daemon/service/push/client.h"

struct push_round {
	int64_t windows_pushed, windows_abandoned, failed_requests, parts_accepted;
	int64_t retry_after_ns;
	struct error last_loss; /* Why the last of the abandoned windows was. */
};

/* Starts no request once `stop` is readable. Fails if the rest should be tried later; `round`,
 * which starts zeroed, counts in either case. */
MUST_CHECK bool push_send_round(const char *store, const struct push_target *target, int stop,
				struct push_round *round, struct error *err);
