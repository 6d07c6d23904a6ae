/* analysis/waits/kinds.h: what each of a profile's samples waits on, and holds. */
#pragma once
#include "formats/profile/profile.h"
#include "formats/profile/wait_labels.h"

#define NO_OBJECT UINT32_MAX

struct wait_facts {
	enum wait_kind kind; /* WAIT_NONE unless it waits. */
	bool is_for_work;
	bool is_in_team; /* It waits or spins in OpenMP, which wakes by calls that nobody sees. */
	uint32_t object, held[MOST_HELD]; /* Numbered; or NO_OBJECT. */
	uint32_t stack;			  /* The same for equal stacks. */
};

static inline bool facts_hold(const struct wait_facts *facts, uint32_t object)
{
	for (size_t i = 0; i < MOST_HELD; i++)
		if (facts->held[i] == object)
			return true;
	return false;
}

struct wait_kinds {
	struct wait_facts *of; /* By sample. */
	size_t object_count, stack_count;
};

/* Where the collector has said nothing, as in other tools' files, the state and the frames tell. */
struct wait_kinds wait_kinds_find(const struct profile *profile);
void wait_kinds_free(struct wait_kinds *kinds);

/* Whether only another thread of the program can end it, unless it times out. */
static inline bool wait_is_for_thread(enum wait_kind kind)
{
	return kind >= WAIT_MUTEX && kind <= WAIT_JOIN && kind != WAIT_FILE_LOCK;
}

/* Whether a thread with nothing to do may sit in it. */
static inline bool wait_may_be_idle(enum wait_kind kind)
{
	return kind >= WAIT_CONDITION && kind <= WAIT_TERMINAL;
}
