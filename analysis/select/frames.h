/* analysis/select/frames.h: what kind of frame each of a profile's locations is. */
#pragma once
#include "formats/profile/profile.h"

enum frame_trait {
	FRAME_MARKER = 1,      /* Made up; see common/protocol/markers.h. */
	FRAME_UNNAMED = 2,     /* Known only by its address. */
	FRAME_START_UP = 4,    /* May be code that starts a process or a thread. */
	FRAME_STARTS_MAIN = 8, /* What a program's entry point calls. */
	FRAME_GAP = 16,	       /* A marker for frames that may be missing. */
};

/* The traits of each location, for the caller to free. */
uint8_t *frame_traits(const struct profile *profile);

/* The stack's depth without the start-up frames at its root. The leaf always stays. */
uint32_t depth_without_start_up(const struct sample *sample, const uint8_t *traits);

/* Whether it parts a cause's frames from its waiter's. */
bool is_waiter_marker(const char *name);

/* The module's path, or "". */
const char *frame_module(const struct profile *profile, uint32_t location);

static inline const struct function *frame_function(const struct profile *profile,
						    uint32_t location)
{
	return &profile->functions.items[profile->locations.items[location].function];
}
