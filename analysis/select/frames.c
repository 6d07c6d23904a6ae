#include "analysis/select/frames.h"

#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "common/text.h"
#include "formats/profile/address.h"
#include "formats/profile/names.h"

#include <string.h>

static const char *const markers[] = {
	MARKER_TRUNCATED,   MARKER_OMITTED,  MARKER_LOST,   MARKER_START_UP,
	MARKER_NOT_SAMPLED, MARKER_NO_STACK, MARKER_KERNEL, MARKER_TOO_MANY_PATHS,

};

static const char *const start_up_names[] = {
	"_start",  "start_thread", "clone",	   "clone3",
	"__clone", "__clone3",	   "__GI___clone", "__GI___clone3",
};

static bool is_among(const char *name, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

static uint8_t traits_of(const char *name)
{
	if (strcmp(name, MARKER_GAP) == 0 || strcmp(name, MARKER_NO_SCRIPT) == 0)
		return FRAME_MARKER | FRAME_GAP;
	if (is_among(name, markers, COUNT_OF(markers)))
		return FRAME_MARKER;
	/* A libc without debug information has no names for its start-up code. */
	if (is_address_name(name))
		return FRAME_UNNAMED | (text_starts_with(name, "libc.so") ? FRAME_START_UP : 0);
	if (text_starts_with(name, "__libc_start_"))
		return FRAME_START_UP | FRAME_STARTS_MAIN;
	return is_among(name, start_up_names, COUNT_OF(start_up_names)) ? FRAME_START_UP : 0;
}

uint8_t *frame_traits(const struct profile *profile)
{
	AUTO_FREE uint8_t *by_function = xcalloc(profile->functions.count, 1);
	for (size_t i = 0; i < profile->functions.count; i++)
		by_function[i] = traits_of(profile->functions.items[i].name);
	uint8_t *traits = xcalloc(profile->locations.count, 1);
	for (size_t i = 0; i < profile->locations.count; i++)
		traits[i] = by_function[profile->locations.items[i].function];
	return traits;
}

uint32_t depth_without_start_up(const struct sample *sample, const uint8_t *traits)
{
	uint32_t depth = sample->depth;
	/* A stripped program's _start is known by what it calls. */
	if (depth > 1 && traits[sample->stack[depth - 1]] & FRAME_UNNAMED &&
	    traits[sample->stack[depth - 2]] & FRAME_STARTS_MAIN)
		depth--;
	while (depth > 1 && traits[sample->stack[depth - 1]] & FRAME_START_UP)
		depth--;
	return depth;
}

const char *frame_module(const struct profile *profile, uint32_t location)
{
	uint32_t mapping = profile->locations.items[location].mapping;
	return mapping == PROFILE_NO_MAPPING ? "" : profile->mappings.items[mapping].path;
}

bool is_waiter_marker(const char *name)
{
	return *name == '[' &&
	       (strcmp(name, MARKER_WAITER) == 0 || strcmp(name, MARKER_INFERRED_WAITER) == 0);
}
