#include "formats/profile/heap.h"

#include "common/protocol/heap_period.h"

#include <stdlib.h>
#include <string.h>

const struct value_type heap_types[HEAP_TYPES] = {
	{ TYPE_ALLOC_OBJECTS, "count" }, { TYPE_ALLOC_SPACE, "bytes" },
	{ TYPE_INUSE_OBJECTS, "count" }, { TYPE_INUSE_SPACE, "bytes" },
	{ TYPE_PEAK_SPACE, "bytes" },
};

enum heap_type heap_type_named(const char *name)
{
	enum heap_type type = 0;
	while (type < HEAP_TYPES && strcmp(heap_types[type].name, name) != 0)
		type++;
	return type;
}

bool profile_find_heap(const struct profile *profile, size_t *first)
{
	if (!profile_find_type(profile, heap_types->name, first) ||
	    *first + HEAP_TYPES > profile->types.count)
		return false;
	for (enum heap_type type = 0; type < HEAP_TYPES; type++)
		if (heap_type_named(profile->types.items[*first + type].name) != type)
			return false;
	return true;
}

struct profile *heap_profile_create(enum heap_type default_type)
{
	struct profile *profile = profile_create();
	for (enum heap_type type = 0; type < HEAP_PEAK_SPACE; type++)
		profile_add_type(profile, heap_types[type].name, heap_types[type].unit);
	profile->default_type = default_type;
	profile->period_type = (struct value_type){ profile_string(profile, "space"),
						    profile_string(profile, "bytes") };
	profile->period = HEAP_USUAL_PERIOD;
	return profile;
}

int64_t profile_peak_resident(const struct profile *profile)
{
	long long most = 0;
	ARRAY_FOREACH(comment, profile->comments)
		most = MAX(most,
			   strtoll(comment_value(*comment, COMMENT_PEAK_RESIDENT) ?: "", NULL, 10));
	return most;
}
