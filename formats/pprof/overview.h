/* formats/pprof/overview.h: a profile's time by state. It stands at the very start of a file that
 * has a timeline, so that thousands of windows can be drawn without being unpacked. */
#pragma once
#include "common/file.h"
#include "formats/profile/profile.h"

enum {
	OVERVIEW_STATES = 12, /* Those with the least time are left out. */
	OVERVIEW_HEAD_SIZE = 4096,
};

struct overview {
	int64_t duration_ns;
	size_t count;
	struct state_time {
		char name[32];
		int64_t time_ns;
	} states[OVERVIEW_STATES]; /* The most first. */
};

struct overview overview_of(const struct profile *profile);
/* A Profile message that holds nothing else. The caller frees its data. */
struct bytes overview_encode(const struct overview *overview);
/* From a file's first OVERVIEW_HEAD_SIZE bytes, as stored. False if it has none. */
bool overview_peek(struct bytes head, struct overview *out);
