/* common/parse_time.h: a point in time, as users write it. */
#pragma once
#include "common/error.h"

#include <stdint.h>

/* An age such as 90s, 15m, 2h or 7d; a date or time as in ISO 8601, local unless it has a zone; a
 * time of today; or @SECONDS since 1970. `flag` is for the message. */
MUST_CHECK bool parse_moment(const char *flag, const char *text, int64_t *unix_ns,
			     struct error *err);

struct moment_text {
	char text[40];
};

/* In local time, to the millisecond, as parse_moment() takes it. */
struct moment_text moment_text(int64_t unix_ns);
