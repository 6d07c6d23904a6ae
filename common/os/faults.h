/* common/os/faults.h: what goes wrong with clients. Each time is logged and counted. */
#pragma once
#include "common/error.h"

#include <stdint.h>

enum fault {
	FAULT_REFUSED_CLIENT,
	FAULT_STALLED_CLIENT,
	FAULT_BAD_RECORD,
	FAULT_NO_DESCRIPTORS,
	FAULT_COUNT
};

PRINTF_LIKE(2) void fault(enum fault kind, const char *format, ...);
int64_t faults_take(enum fault kind); /* How many there were since the last call. */

/* The last descriptors are kept for the files of known clients, and the very last for getting their
 * profiles written. */
enum { SPARE_FOR_FILES = 24, SPARE_FOR_WRITING = 10 };

/* Whether fewer than `spare` more can be opened, which is a fault. `fd` is any open one. */
bool descriptors_are_short(int fd, int spare);
