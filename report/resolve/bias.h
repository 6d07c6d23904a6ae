/* report/resolve/bias.h: where a module was loaded, if a profile has run-time addresses and does
 * not say. `perf script` of Linux 6.12 gives those, each with its function's name. */
#pragma once
#include "report/resolve/match.h"

/* For each location, what to subtract from its address to get an ELF address; 0 if that is not
 * needed or not known. The caller frees it. */
uint64_t *biases_find(const struct profile *profile, const struct matches *matches);

bool frame_has_name(const struct source_frame *frame, const char *name); /* Mangled or not. */
