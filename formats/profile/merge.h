/* formats/profile/merge.h: several profiles as one. */
#pragma once
#include "formats/profile/profile.h"

/* Adds `from` to `into`. Types are matched by name and times take the finer unit; a type that only
 * one side has is dropped, with a `warning=` comment, and so, without one, is a timeline. What a
 * service held does not add up; see levels.h. A failure leaves `into` as it was. */
MUST_CHECK bool profile_merge(struct profile *into, const struct profile *from, struct error *err);

/* Such a window adds nothing to the other's heap, and does not take its types away. */
bool profile_lacks_heap_of(const struct profile *window, const struct profile *other);

/* A merge of many profiles, each at a cost that does not grow with `into`. Nothing else may add
 * mappings or samples to that meanwhile. */
struct profile_merger;
struct profile_merger *profile_merger_create(struct profile *into);
MUST_CHECK bool profile_merger_add(struct profile_merger *merger, const struct profile *from,
				   struct error *err);
/* Accepts NULL. Only now is the timeline in order. */
void profile_merger_free(struct profile_merger *merger);
