#include "formats/sum_name.h"

#include "common/numbers.h"
#include "common/text.h"
#include "formats/window_name.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
	/* A change to what a sum holds takes a new one. The old sums are then replaced. */
	VERSION = 1,
	FEWEST_WINDOWS = 4,
};

/* A window's name starts with its day and its hour. */
static const struct tier {
	size_t digits;
	int64_t length_ns;
} tiers[] = { { sizeof "20261225" - 1, 24 * (3600 * SECOND_NS) },
	      { sizeof "20261225T15" - 1, 3600 * SECOND_NS } };

static bool are_together(const char *path, const char *other, const struct tier *tier)
{
	size_t folder = text_base_name(path) - path;
	return strncmp(path, other, folder + tier->digits) == 0 &&
	       text_base_name(other) == other + folder;
}

static void add_place(sum_places *places, const struct listed_file *windows, size_t first,
		      size_t count, const struct tier *tier)
{
	const char *path = windows[first].path, *name = text_base_name(path);
	uint64_t digest = VERSION;
	size_t end = first;
	for (; end < count && are_together(path, windows[end].path, tier); end++) {
		const char *own = text_base_name(windows[end].path);
		digest = scramble(hash_bytes(digest, own, strlen(own)));
	}
	int64_t start_ns = window_name_start(name);
	if (end - first >= FEWEST_WINDOWS && start_ns < INT64_MAX - tier->length_ns)
		ARRAY_PUSH(*places,
			   (struct sum_place){
				   xasprintf("%.*s.%.*s-%016" PRIx64 ".sum", (int)(name - path),
					     path, (int)tier->digits, name, digest),
				   first, end - first,
				   start_ns - start_ns % tier->length_ns + tier->length_ns });
}

sum_places sum_places_of(const struct listed_file *windows, size_t count)
{
	sum_places places = { 0 };
	for (size_t i = 0; i < count; i++)
		for (const struct tier *tier = tiers; tier < tiers + COUNT_OF(tiers); tier++)
			if (!i || !are_together(windows[i].path, windows[i - 1].path, tier))
				add_place(&places, windows, i, count, tier);
	return places;
}

void sum_places_free(sum_places *places)
{
	ARRAY_FOREACH(place, *places)
		free(place->path);
	free(places->items);
}

bool is_sum_name(const char *file_name)
{
#define FOUR(pattern) pattern pattern pattern pattern
#define DAY "." FOUR("[0-9][0-9]")
#define DIGEST "-" FOUR(FOUR("[0-9a-f]")) ".sum"
	return *file_name == '.' && (fnmatch(DAY DIGEST, file_name, 0) == 0 ||
				     fnmatch(DAY "T[0-9][0-9]" DIGEST, file_name, 0) == 0);
}
