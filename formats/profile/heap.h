/* formats/profile/heap.h: the types of a heap profile. What is allocated adds up over time. The
 * other three are levels, which hold for a moment. */
#pragma once
#include "formats/profile/profile.h"

#define TYPE_ALLOC_OBJECTS "alloc_objects"
#define TYPE_ALLOC_SPACE "alloc_space"
#define TYPE_INUSE_OBJECTS "inuse_objects"
#define TYPE_INUSE_SPACE "inuse_space"
#define TYPE_PEAK_SPACE "peak_space"

/* In the order that Go's tools expect of the first four. */
enum heap_type {
	HEAP_ALLOC_OBJECTS,
	HEAP_ALLOC_SPACE,
	HEAP_INUSE_OBJECTS,
	HEAP_INUSE_SPACE,
	HEAP_PEAK_SPACE,
	HEAP_TYPES,
	HEAP_FIRST_LEVEL = HEAP_INUSE_OBJECTS,
};

/* A number in each sample of the heap: the variance of its bytes, for each of them. None is 0. */
#define LABEL_GRAIN "heap_grain"
#define COMMENT_PEAK_RESIDENT "peak_resident" /* Bytes. Of several, the largest holds. */

extern const struct value_type heap_types[HEAP_TYPES];

enum heap_type heap_type_named(const char *name); /* HEAP_TYPES if it is none. */
/* Where Sleepy's five start among the profile's types. */
bool profile_find_heap(const struct profile *profile, size_t *first);
/* Starts a profile as Go's are, with the first four. */
struct profile *heap_profile_create(enum heap_type default_type);
int64_t profile_peak_resident(const struct profile *profile); /* 0 if unknown. */

static inline bool is_heap_level(const char *type_name)
{
	enum heap_type type = heap_type_named(type_name);
	return type >= HEAP_FIRST_LEVEL && type < HEAP_TYPES;
}
