/* formats/sum_name.h: the sums that a store keeps of each hour's and each day's windows.
 *
 * A sum lies hidden beside its windows, and its name holds a digest of theirs. So it is found only
 * by one who has chosen exactly those, and no window is ever counted twice or left out. */
#pragma once
#include "formats/folder.h"

/* Only a sum has this comment. It lists the times for which it has windows. */
#define COMMENT_SUM "sum"
#define COMMENT_UNTIMED "untimed" /* Some of its windows had no timeline. */

/* A sum that there may be. */
struct sum_place {
	char *path;
	size_t first, count; /* Its windows. */
	int64_t end_unix_ns; /* Of its hour or day. */
};

typedef ARRAY(struct sum_place) sum_places;

/* The windows of a folder must lie together, the oldest first. A day comes before its hours. */
sum_places sum_places_of(const struct listed_file *windows, size_t count);
void sum_places_free(sum_places *places);

bool is_sum_name(const char *file_name);
