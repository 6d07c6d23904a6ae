/* formats/perf/script.h: the text that `perf script` prints. */
#pragma once
#include "common/file.h"
#include "formats/profile/profile.h"

bool perf_script_recognises(const char *first_line);
/* On success the caller owns *out. Each event is a type, whose values are the samples' periods. */
MUST_CHECK bool perf_script_decode(struct bytes content, struct profile **out, struct error *err);
