/* formats/load.h: from the paths that a user names to one profile. */
#pragma once
#include "formats/profile.h"

/* Reads and merges files, and the profiles in and below folders. `count` is at least 1. On success
 * the caller owns *out; an error names the file at fault. */
MUST_CHECK bool profile_load(const char *const *paths, size_t count, struct profile **out,
			     struct error *err);
