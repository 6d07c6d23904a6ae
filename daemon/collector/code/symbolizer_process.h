/* daemon/collector/code/symbolizer_process.h: the symbolizer's process, and what it says to the
 * collector. */
#pragma once
#include <limits.h>
#include <stdint.h>

enum { SYMBOLIZER_BATCH = 512 };
/* As a count: attached is the root (common/os/root.h) for the next request's path. It has no reply.
 */
enum { SYMBOLIZER_ROOT = SYMBOLIZER_BATCH + 1 };

#define SYMBOLIZER_VARIABLE (UINT64_C(1) << 63) /* In an address: it is that of a variable. */

/* The file is attached. A request with no addresses means that the binary is gone, and has no
 * reply. */
struct symbolizer_request {
	uint64_t serial;
	uint64_t count;
	uint64_t addresses[SYMBOLIZER_BATCH];
	char path[PATH_MAX];
};

/* A reply is its size as a uint32_t, then fields that end in NUL, with numbers in decimal: for
 * each address the count of frames and the members of each struct source_frame, then the problem.
 */

__attribute__((noreturn)) void symbolizer_work(int channel);
