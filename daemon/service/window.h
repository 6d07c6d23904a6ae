/* daemon/service/window.h: one service's finished profile, on its way to the store and to a server.
 */
#pragma once
#include "common/os/user.h"

#include <stdint.h>

struct window {
	struct user user;
	char *service;
	int64_t start_unix_ns, end_unix_ns;
	int file; /* Sealed; a gzipped pprof profile. */
};
