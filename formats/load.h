/* formats/load.h: from the paths that a user names to one profile. */
#pragma once
#include "formats/folder.h"
#include "formats/profile.h"

/* Where a profile came from. Starts zeroed. */
struct provenance {
	ARRAY(char *) files; /* Those that count. */
	bool is_store;	     /* They are all windows that sleepyd stored. */
	int64_t first_unix_ns, last_unix_ns;
};

/* Reads and merges files, and the profiles in and below folders. `count` is at least 1, and `-`
 * is standard input. Only the chosen files count, and there must be one. A file that does not say
 * when it was recorded goes by the time when it was last changed. The duration of a store is the
 * time for which it has any window.
 * On success the caller owns *out; an error names the file at fault. Free *provenance in either
 * case. */
MUST_CHECK bool profile_load(const char *const *paths, size_t count,
			     const struct file_choice *choice, struct profile **out,
			     struct provenance *provenance, struct error *err);
void provenance_free(struct provenance *provenance);
