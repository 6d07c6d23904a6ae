/* symbolize/cache/cache_folder.h: the user's own folder of cached symbols, and the bound on its
 * size. Nothing here reports a failure: without the folder, things only take longer. */
#pragma once
#include <stdbool.h>

enum { CACHE_FILE_LIMIT = 64 << 20, CACHE_FOLDER_LIMIT = 256 << 20, CACHE_MOST_FILES = 1000 };

/* False if SLEEPY_CACHE is 0, or the environment names no place. */
bool cache_is_wanted(void);

/* Opens a file in $XDG_CACHE_HOME/sleepy/symbols; -1 unless both are the effective user's alone.
 * With O_CREAT among `flags`, also makes the folder, and deletes the files that were used longest
 * ago until this one has room to grow to its limit. */
int cache_folder_open_file(const char *name, int flags);
