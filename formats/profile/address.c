#include "formats/profile/address.h"

#include "common/cleanup.h"
#include "common/text.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

uint64_t location_offset(const struct profile *profile, const struct location *location)
{
	if (location->mapping == PROFILE_NO_MAPPING)
		return location->address;
	const struct mapping *mapping = &profile->mappings.items[location->mapping];
	/* Some producers leave the range empty and give addresses within the file. */
	bool is_inside = location->address >= mapping->start && location->address < mapping->limit;
	return location->address + (is_inside ? mapping->file_offset - mapping->start : 0);
}

static char *address_name(const struct profile *profile, const struct location *location)
{
	if (location->mapping != PROFILE_NO_MAPPING) {
		AUTO_FREE char *path =
			xstrndup(profile->mappings.items[location->mapping].path, PATH_MAX);
		if (*path)
			return xasprintf("%.*s+0x%" PRIx64, NAME_MAX, text_base_name(path),
					 location_offset(profile, location));
	}
	return xasprintf("0x%" PRIx64, location->address);
}

uint32_t profile_add_address_function(struct profile *profile, const struct location *location)
{
	AUTO_FREE char *name = address_name(profile, location);
	return profile_add_function(profile, &(struct function){ .name = name });
}

bool is_address_name(const char *name)
{
	const char *plus = strrchr(name, '+'), *number = plus ? plus + 1 : name;
	return text_starts_with(number, "0x") && number[2] &&
	       number[2 + strspn(number + 2, "0123456789abcdef")] == '\0';
}

bool is_library_name(const char *path)
{
	return text_ends_with(path, ".so") || strstr(text_base_name(path), ".so.");
}
