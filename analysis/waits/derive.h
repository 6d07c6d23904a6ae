/* analysis/waits/derive.h: the profiles that follow from who waited for whom. Each is a profile
 * like any other, with a timeline, so that every view, cut, merge and export works on it. */
#pragma once
#include "formats/profile/profile.h"

enum derivation {
	/* The critical path. */
	DERIVED_ELAPSED,
	/* The time of threads with work in hand. A wait with a known cause has that cause's stack.
	 */
	DERIVED_WORK,
	/* Every wait. Where its cause is known, the stack is that cause's, a marker, and its own.
	 */
	DERIVED_WAITS,
	DERIVATIONS
};

/* Its profile's default metric. */
const char *derivation_metric(enum derivation derivation);
/* DERIVATIONS unless this is a metric that a user may ask for. */
enum derivation derivation_of_metric(const char *name);

/* Fills in those whose bit is set in `wanted`, or leaves them NULL where the profile lacks what
 * they need: blocked time, and for the first two a timeline. */
void derive_profiles(const struct profile *profile, unsigned wanted, struct profile **out);
