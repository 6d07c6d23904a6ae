/* common/protocol/paths.h: where profiles, sockets and Sleepy's own programs are. Nothing here
 * allocates, as the sampler uses it too. */
#pragma once
#include "common/error.h"

#include <limits.h>
#include <stdint.h>

#define DEFAULT_OUTPUT "sleepy-%e-%p.pb.gz"
#define USER_SOCKET_NAME "sleepy.sock" /* In $XDG_RUNTIME_DIR. */
#define SYSTEM_SOCKET "/run/sleepy/sleepy.sock"
/* By which a sampler knows that its peer is the collector. */
#define SERVICE_PROCESS_NAME "sleepyd"

enum { UTC_STAMP_SIZE = sizeof "20261225T120000Z" };

void utc_stamp(int64_t unix_seconds, char stamp[UTC_STAMP_SIZE]);

/* What follows /proc/self/ or its like in a path that means something else to each process, such as
 * "fd/3" for /dev/fd/3. NULL for any other path. */
const char *path_within_process(const char *path);

/* Finds the product file `name`: beside `known`, which is another one, or in the bin/ or lib/ of
 * the same prefix. */
MUST_CHECK bool find_sibling(const char *known, const char *name, char path[PATH_MAX],
			     struct error *err);
