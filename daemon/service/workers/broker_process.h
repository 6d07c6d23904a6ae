/* daemon/service/workers/broker_process.h: the one process that keeps root's right to look into
 * others, for a worker that has none. Yama, or a user namespace, hides even its own user's programs
 * from that.
 *
 * It trusts the worker in nothing. It opens a few named files of /proc, for reading, and only of
 * processes that have loaded the sampler. Unless its user is root, they must also be that user's,
 * be dumpable and hold no capabilities. It parses no program's files. */
#pragma once
#include "common/os/user.h"

/* For a worker that is still root. Connects common/os/broker.h, unless there is nothing to offer.
 */
MUST_CHECK bool broker_start(struct user user, struct error *err);
