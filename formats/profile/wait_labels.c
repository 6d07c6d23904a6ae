#include "formats/profile/wait_labels.h"

#include "formats/profile/heap.h"
#include "formats/profile/labels.h"

#include <string.h>

static const char *const names[WAIT_KINDS] = {
	[WAIT_NONE] = "",
	[WAIT_MUTEX] = "mutex",
	[WAIT_RWLOCK] = "rwlock",
	[WAIT_FILE_LOCK] = "file lock",
	[WAIT_BARRIER] = "barrier",
	[WAIT_CONDITION] = "condition",
	[WAIT_SEMAPHORE] = "semaphore",
	[WAIT_FUTEX] = "futex",
	[WAIT_CHANNEL] = "channel",
	[WAIT_FUTURE] = "future",
	[WAIT_JOIN] = "join",
	[WAIT_CHILD] = "child",
	[WAIT_PIPE] = "pipe",
	[WAIT_SOCKET] = "socket",
	[WAIT_CONNECTION] = "connection",
	[WAIT_EVENTS] = "events",
	[WAIT_SIGNAL] = "signal",
	[WAIT_TERMINAL] = "terminal",
	[WAIT_FILE] = "file",
	[WAIT_TIMER] = "timer",
	[WAIT_OTHER] = "other",
};

const char *wait_kind_name(enum wait_kind kind)
{
	return names[kind];
}

enum wait_kind wait_kind_named(const char *name)
{
	for (enum wait_kind kind = WAIT_NONE + 1; *name && kind < WAIT_KINDS; kind++)
		if (strcmp(name, names[kind]) == 0)
			return kind;
	return WAIT_NONE;
}

bool label_is_detail(const char *key)
{
	return strcmp(key, LABEL_COMMAND) == 0 || strcmp(key, LABEL_WAIT_OBJECT) == 0 ||
	       strcmp(key, LABEL_HOLDING) == 0 || strcmp(key, LABEL_AWAITED) == 0 ||
	       strcmp(key, LABEL_GRAIN) == 0;
}
