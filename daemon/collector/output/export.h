/* daemon/collector/output/export.h: a recording, with its frames named, as a profile.
 * docs/reference/profile.md has the layout. */
#pragma once
#include "daemon/collector/aggregate/recording.h"
#include "formats/profile/profile.h"

/* The caller frees the profile. */
struct profile *export_profile(const struct recording *recording);
