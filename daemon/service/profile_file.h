/* daemon/service/profile_file.h: profiles in open files. Users made them, so only subprocesses read
 * them. */
#pragma once
#include "common/error.h"
#include "formats/profile/profile.h"

#include <sys/types.h>

/* On success the caller owns *out. */
MUST_CHECK bool profile_file_read(int file, off_t offset, struct profile **out, struct error *err);
MUST_CHECK bool profile_file_write(int file, const struct profile *profile, struct error *err);
