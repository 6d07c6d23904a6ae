#include "daemon/collector/aggregate/wait_object.h"

#include "common/cleanup.h"
#include "common/protocol/markers.h"

enum { MOST_OBJECTS = 20000, KEY_START = offsetof(struct wait_object, variable) };

static struct wait_object *objects;

/* NULL if it would be new, and `may_add` is false. */
static struct wait_object *find(enum wait_kind kind, bool is_for_work, const char *text,
				struct frame *variable, bool may_add)
{
	size_t size = offsetof(struct wait_object, text) + strlen(text) + 1;
	AUTO_STACK struct stack *stack = variable ? stack_of(&variable, 1) : NULL;
	AUTO_FREE struct wait_object *wanted = xcalloc(1, MAX(size, sizeof *wanted));
	wanted->variable = stack;
	wanted->kind = kind;
	wanted->is_for_work = is_for_work;
	memcpy(wanted->text, text, strlen(text));
	struct wait_object *object;
	HASH_FIND(hh, objects, (char *)wanted + KEY_START, size - KEY_START, object);
	if (!object && may_add) {
		object = TAKE(wanted);
		stack_hold(stack);
		HASH_ADD_KEYPTR(hh, objects, (char *)object + KEY_START, size - KEY_START, object);
	}
	return wait_object_hold(object);
}

struct wait_object *wait_object_of(enum wait_kind kind, bool is_for_work, const char *text,
				   struct frame *variable)
{
	return find(kind, is_for_work, text, variable, HASH_COUNT(objects) < MOST_OBJECTS)
		       ?: find(kind, is_for_work, MARKER_OTHER, NULL, true);
}

struct wait_object *wait_object_hold(struct wait_object *object)
{
	if (object)
		object->references++;
	return object;
}

void wait_object_release(struct wait_object *object)
{
	if (!object || --object->references > 0)
		return;
	HASH_DEL(objects, object);
	stack_release(object->variable);
	free(object);
}

bool wait_object_is_named(const struct wait_object *object)
{
	return !object || !object->variable || object->variable->frames[0]->is_named;
}

const char *wait_object_name(const struct wait_object *object)
{
	if (!object)
		return "";
	const struct frame *frame = object->variable ? object->variable->frames[0] : NULL;
	return (frame && frame->names.count ? frame->names.items[0].function : NULL)
		       ?: object->text;
}

void wait_tags_hold(const struct wait_tags *tags)
{
	wait_object_hold(tags->awaited);
	for (int i = 0; i < MOST_HELD; i++)
		wait_object_hold(tags->held[i]);
}

void wait_tags_release(const struct wait_tags *tags)
{
	wait_object_release(tags->awaited);
	for (int i = 0; i < MOST_HELD; i++)
		wait_object_release(tags->held[i]);
}

void wait_tags_add_held(struct wait_tags *tags, struct wait_object *lock)
{
	for (int i = 0; i < MOST_HELD && tags->held[i] != lock; i++) {
		if (!tags->held[i]) {
			tags->held[i] = wait_object_hold(lock);
			return;
		}
	}
}
