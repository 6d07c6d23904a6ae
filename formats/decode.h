/* formats/decode.h: a profile from a file's content, whose format is told by that content alone. */
#pragma once
#include "common/file.h"
#include "formats/profile/profile.h"

/* Any format may be gzipped. On success the caller owns *out, as after pprof_decode(). */
MUST_CHECK bool profile_decode(struct bytes content, struct profile **out, struct error *err);
