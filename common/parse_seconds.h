/* common/parse_seconds.h: a length of time on the command line. */
#pragma once
#include "common/error.h"

#include <stdint.h>

/* Takes a number of seconds, with or without a fraction. `flag` is for the message. */
MUST_CHECK bool parse_seconds(const char *flag, const char *text, int64_t *ns, struct error *err);
