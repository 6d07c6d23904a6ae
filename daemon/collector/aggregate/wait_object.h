/* daemon/collector/aggregate/wait_object.h: what threads wait on, each kept once. */
#pragma once
#include "daemon/collector/code/stack.h"
#include "formats/profile/wait_labels.h"

struct wait_object {
	size_t references;
	UT_hash_handle hh;
	/* The key, from here on. */
	struct stack *variable; /* Of one frame, if it lies in a module's data; or NULL. */
	enum wait_kind kind;
	uint32_t is_for_work;
	char text[]; /* May be empty. */
};

/* Returns a reference. `variable` may be NULL. Past a limit, new ones are all "[other]". */
struct wait_object *wait_object_of(enum wait_kind kind, bool is_for_work, const char *text,
				   struct frame *variable);
struct wait_object *
wait_object_hold(struct wait_object *object); /* Accepts NULL, as do the next. */
void wait_object_release(struct wait_object *object);
bool wait_object_is_named(const struct wait_object *object);
const char *wait_object_name(const struct wait_object *object);

/* Of a sample. Each may be NULL. */
struct wait_tags {
	struct wait_object *awaited, *held[MOST_HELD];
};

void wait_tags_hold(const struct wait_tags *tags);
void wait_tags_release(const struct wait_tags *tags);
/* Takes its own reference, unless the lock is there already or there is no room. */
void wait_tags_add_held(struct wait_tags *tags, struct wait_object *lock);
