/* report/resolve/resolve.h: gives a loaded profile the names that its producer left out. */
#pragma once
#include "formats/profile/profile.h"

/* Demangles names as pprof does, and symbolises bare addresses: with `binaries` (files, or folders
 * of them; there may be none), or with the file at a mapping's path if it has the mapping's build
 * id. May free *profile and put another in its place. Fails if one of `binaries` cannot be read;
 * one that does not belong to the profile only gets a warning on stderr. */
MUST_CHECK bool resolve_profile(struct profile **profile, const char *const *binaries, size_t count,
				struct error *err);

/* Takes out the `warning=` comment by which resolve_profile() suggests --binary: it is advice on
 * one command, which a file should not keep. */
void resolve_drop_advice(struct profile *profile);
