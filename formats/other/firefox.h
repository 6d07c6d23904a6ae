/* formats/other/firefox.h: the Firefox Profiler's processed format, in version 49. The profiler
 * upgrades old versions when it loads them. Its other format has no weights and no source files. */
#pragma once
#include "formats/profile/profile.h"

#include <stdio.h>

/* The profile has a timeline, and no value of `type` is negative. */
void firefox_write(const struct profile *profile, size_t type, FILE *out);
