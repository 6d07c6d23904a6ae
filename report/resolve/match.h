/* report/resolve/match.h: which file, if any, may name the addresses of each mapping. */
#pragma once
#include "report/resolve/program_file.h"

/* Starts zeroed. */
struct matches {
	struct program_file **of_mapping; /* NULL where there is none. */
	ARRAY(struct program_file *) files;
};

/* Only the mappings that are `wanted` are sought where the profile says. A file of `binaries` that
 * belongs to no mapping gets a warning on stderr. */
MUST_CHECK bool matches_find(struct matches *matches, const struct profile *profile,
			     const bool *wanted, const char *const *binaries, size_t count,
			     struct error *err);
void matches_free(struct matches *matches);
