/* analysis/select/near_names.h: what a user may have meant by a name that matches nothing. */
#pragma once
#include "formats/profile/pattern.h"

enum { NEAR_NAMES = 4 };

struct near_names {
	struct near_name {
		char *text;
		size_t distance;
	} items[NEAR_NAMES]; /* Nearest first. */
	size_t count;
};

/* Keeps `text` if it is among the nearest so far. */
void near_names_offer(struct near_names *names, const char *text, size_t distance);
/* Offers the profile's classes, functions, files or modules, each written as a pattern. */
void near_names_of_pattern(struct near_names *names, const struct pattern *pattern,
			   const struct profile *profile);
void near_names_free(struct near_names *names);

/* Small for slips in typing and for parts of the name; NOT_NEAR or more for the rest. */
size_t name_distance(const char *typed, const char *name);
enum { NOT_NEAR = 1000 };
