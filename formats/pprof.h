/* formats/pprof.h: pprof files. */
#pragma once
#include "formats/profile.h"

/* Writes one gzip member to a temporary file beside `path`, then renames it, so a reader sees the
 * old file or the whole new one. */
MUST_CHECK bool pprof_write_file(const struct profile *profile, const char *path,
				 struct error *err);
