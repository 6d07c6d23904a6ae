/* formats/profile/profile.h: the profile model that every reader, writer and view shares.
 *
 * Read the fields freely; add through the functions, which merge equal entries. Strings belong to
 * the profile, are valid UTF-8, are never NULL unless said, and are equal exactly when their
 * pointers are. Entries refer to each other by index. One thread at a time. */
#pragma once
#include "common/memory.h"
#include "formats/profile/timeline.h"

#include <stdint.h>

#define PROFILE_NO_MAPPING UINT32_MAX

struct value_type {
	const char *name, *unit;
};

struct mapping {
	uint64_t start, limit, file_offset;
	const char *path, *build_id;
};

struct function {
	const char *name, *linkage_name, *file;
	int64_t start_line;
};

/* One frame. Inlined calls are frames of their own, with the address of the real one. */
struct location {
	uint64_t address;
	uint32_t mapping; /* Or PROFILE_NO_MAPPING. */
	uint32_t function;
	int64_t line; /* 0 if unknown. */
};

struct label {
	const char *key;
	const char *text; /* NULL for a numeric label. */
	int64_t number;
	const char *unit;
};

struct sample {
	const uint32_t *stack; /* Locations, leaf first. */
	const struct label *labels;
	int64_t *values; /* One for each of the profile's types. */
	uint32_t depth, label_count;
};

struct profile {
	ARRAY(struct value_type) types;
	size_t default_type;
	struct value_type period_type;
	int64_t period, start_unix_ns, duration_ns;
	/* The values of a stretch that was cut from a coarse timeline rest on fewer observations
	 * than they count, by this factor. Otherwise 0. */
	double thinning;
	ARRAY(const char *) comments;
	ARRAY(struct mapping) mappings; /* The first is the main program. */
	ARRAY(struct function) functions;
	ARRAY(struct location) locations;
	ARRAY(struct sample) samples;
	struct timeline *timeline;   /* Owned; NULL if it has none. */
	struct profile_index *index; /* Private. */
};

struct profile *profile_create(void);
void profile_free(struct profile *profile); /* Accepts NULL. */

/* The functions below copy what they are given, take NULL for an empty string, and replace bytes
 * that are not UTF-8. */
const char *profile_string(struct profile *profile, const char *text);
void profile_add_type(struct profile *profile, const char *name,
		      const char *unit); /* Before any sample. */
/* A comment that the profile already holds is not repeated. */
PRINTF_LIKE(2) void profile_add_comment(struct profile *profile, const char *format, ...);
void profile_drop_comments(struct profile *profile, const char *key); /* All `key=value`. */
uint32_t profile_add_mapping(struct profile *profile, const struct mapping *mapping);
uint32_t profile_add_function(struct profile *profile, const struct function *function);
uint32_t profile_add_location(struct profile *profile, const struct location *location);
/* The profile's own copy of a sample's labels, with which a sample is added more quickly. */
const struct label *profile_labels(struct profile *profile, const struct sample *sample);
/* Adds the values to the sample that has the same stack and labels, or makes a new one. The order
 * of the labels does not matter. Returns its index. */
uint32_t profile_add_sample(struct profile *profile, const struct sample *sample);
/* To the timeline. The parts that several windows have of one process become one. */
void profile_add_lifetime(struct profile *profile, struct lifetime lifetime);
void profile_drop_timeline(struct profile *profile);

/* The value of the first comment of the form `key=value`, or NULL. */
const char *profile_comment(const struct profile *profile, const char *key);
/* `comment`'s value if it has the form `key=value`, or else NULL. */
const char *comment_value(const char *comment, const char *key);

bool profile_find_type(const struct profile *profile, const char *name, size_t *type);
/* The type that an exact profile has: how often each stack's leaf was called from its caller. */
bool profile_find_calls(const struct profile *profile, size_t *type);
/* How many nanoseconds one `unit` is, or 0 if it is not a unit of time. */
int64_t unit_nanoseconds(const char *unit);

/* For `AUTO(profile_release) struct profile *profile`. */
static inline void profile_release(struct profile **profile)
{
	profile_free(*profile);
}
