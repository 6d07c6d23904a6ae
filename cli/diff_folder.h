/* cli/diff_folder.h: the profiles in and below a folder. */
#pragma once
#include "common/memory.h"

typedef ARRAY(char *) profile_paths;

/* The files that profile_load() would read; none if `path` is not a folder. */
MUST_CHECK bool profile_list(const char *path, profile_paths *out, struct error *err);
void profile_paths_free(profile_paths *paths);
