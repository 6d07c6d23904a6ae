/* daemon/export.h: a recording, with its places named, as a profile. docs/profile.md has the
 * layout. */
#pragma once
#include "daemon/recording.h"
#include "formats/profile.h"

/* The caller frees the profile. */
struct profile *export_profile(const struct recording *recording);
