/* report/asm/annotate_binary.h: finds the very binary that was recorded. */
#pragma once
#include "report/resolve/program_file.h"
#include "report/selection.h"

/* Tries `--binary`, then the recorded path. On success the caller owns *out. */
MUST_CHECK bool open_recorded_binary(const struct selection_options *options,
				     const struct profile *profile, uint32_t mapping,
				     struct program_file **out, struct error *err);
