/* daemon/service/push/parts.h: a window as the profiles that Pyroscope takes with its default
 * limits. */
#pragma once
#include "common/file.h"
#include "formats/profile/profile.h"

enum {
	PUSH_MAX_SAMPLES = 16000,
	PUSH_MAX_BYTES = 1000 * 1000, /* Unpacked. Half of the burst that a tenant is allowed. */
	PUSH_MAX_DEPTH = 1000,
};

struct push_part {
	struct bytes body; /* Gzipped pprof. */
	size_t unpacked_size;
	int64_t start_unix_ns, end_unix_ns;
};

typedef ARRAY(struct push_part) push_parts;

/* CPU time first, then wall time, then memory; none for a kind of which the window has nothing. The
 * same window always gives the same parts, so a count says which of them have been sent. */
push_parts push_parts_make(const struct profile *window, int64_t start_unix_ns);
void push_parts_free(push_parts *parts);
