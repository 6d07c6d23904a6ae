/* formats/load.h: from the paths that a user names to one profile. */
#pragma once
#include "formats/profile.h"

/* An end that is 0 is open. */
struct time_span {
	int64_t since_unix_ns, until_unix_ns;
};

/* Reads and merges files, and the profiles in and below folders. `count` is at least 1, and `-`
 * is standard input. Only files whose recording overlaps `span` count, and there must be one. A
 * file that does not say when it was recorded goes by the time when it was last changed.
 * On success the caller owns *out; an error names the file at fault. */
MUST_CHECK bool profile_load_within(const char *const *paths, size_t count, struct time_span span,
				    struct profile **out, struct error *err);
