/* analysis/select/ownership.h: whose code a frame is, judged by where its module and source lie. */
#pragma once
#include "formats/profile/profile.h"

/* Each is more likely than the one before to be what a user can change. */
enum owner {
	OWNER_EVALUATOR, /* An interpreter's loop, which only runs what others wrote. */
	OWNER_RUNTIME,	 /* The kernel, and a language's own libraries and headers. */
	OWNER_LIBRARY,	 /* Other installed code. */
	OWNER_USER,
};

/* The owner of each location, for the caller to free. */
uint8_t *frame_owners(const struct profile *profile);
/* The likeliest to be the user's among a sample's `depth` innermost frames. The others give way to
 * those. `traits` are from frame_traits(). */
enum owner best_owner(const struct sample *sample, uint32_t depth, const uint8_t *traits,
		      const uint8_t *owners);
/* The level of the innermost frame that gives way to none. The sample has frames. */
uint32_t own_level(const struct sample *sample, const uint8_t *traits, const uint8_t *owners);

bool profile_has_go(const struct profile *profile);
