/* sampler/destination.h: which collector this process reports to, and taking leave of it.
 */
#pragma once
#include "common/error.h"

#include <limits.h>

/* Chooses the collector, starting a private one if need be, and connects. A collector that is
 * expected but not listening yet is no failure. */
MUST_CHECK bool destination_open(struct error *err);

bool destination_is_private(void);
bool destination_is_root(void);	   /* Whether this process is its tree's first... */
bool destination_is_default(void); /* ...and nobody has named a file for that. */
/* Writes the pattern for output_path() that stands for just `path`. */
void destination_escape(const char *path, char pattern[PATH_MAX]);

/* Reports the exit. The first process of a tree waits for the file, for a bounded time. */
void destination_close(void);
