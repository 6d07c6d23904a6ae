/* formats/folder.h: the profiles in and below a folder, told by the endings of their names. */
#pragma once
#include "common/memory.h"

typedef ARRAY(char *) profile_paths;

/* In the order of their names; none if `path` is not a folder. A folder without any is an error.
 * The caller frees `out` in either case. */
MUST_CHECK bool profile_list(const char *path, profile_paths *out, struct error *err);
void profile_paths_free(profile_paths *paths);
