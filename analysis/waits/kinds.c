#include "analysis/waits/kinds.h"

#include "analysis/select/frames.h"
#include "analysis/select/ownership.h"
#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/protocol/markers.h"
#include "common/text.h"
#include "formats/profile/labels.h"

#include <string.h>

enum { NAMED_DEPTH = 12 }; /* How near the leaf a lock's own functions are, inlined ones too. */

struct sign {
	const char *text;
	enum wait_kind kind;
};

static const struct sign states[] = {
	{ "futex", WAIT_FUTEX },
	{ "futex_waitv", WAIT_FUTEX },
	{ "semop", WAIT_SEMAPHORE },
	{ "semtimedop", WAIT_SEMAPHORE },
	{ "wait4", WAIT_CHILD },
	{ "waitid", WAIT_CHILD },
	{ "nanosleep", WAIT_TIMER },
	{ "clock_nanosleep", WAIT_TIMER },
	{ "restart_syscall", WAIT_TIMER },
	{ "pause", WAIT_SIGNAL },
	{ "rt_sigsuspend", WAIT_SIGNAL },
	{ "rt_sigtimedwait", WAIT_SIGNAL },
	{ "stopped", WAIT_SIGNAL },
	{ "accept", WAIT_CONNECTION },
	{ "accept4", WAIT_CONNECTION },
	{ "flock", WAIT_FILE_LOCK },
	{ "poll", WAIT_EVENTS },
	{ "ppoll", WAIT_EVENTS },
	{ "select", WAIT_EVENTS },
	{ "pselect6", WAIT_EVENTS },
	{ "epoll_wait", WAIT_EVENTS },
	{ "epoll_pwait", WAIT_EVENTS },
	{ "epoll_pwait2", WAIT_EVENTS },
	{ "io_uring_enter", WAIT_EVENTS },
	{ "io_getevents", WAIT_EVENTS },
	{ "msgrcv", WAIT_CHANNEL },
	{ "mq_timedreceive", WAIT_CHANNEL },
};

/* Parts of the names of the functions that sleep on a bare futex. */
static const struct sign functions[] = {
	{ "mutex_lock", WAIT_MUTEX },
	{ "Mutex::lock", WAIT_MUTEX },
	{ "Mutex::Lock", WAIT_MUTEX },
	{ "rwlock", WAIT_RWLOCK },
	{ "RwLock::", WAIT_RWLOCK },
	{ "Barrier::wait", WAIT_BARRIER },
	{ "barrier_wait", WAIT_BARRIER },
	{ "std::barrier<", WAIT_BARRIER },
	{ "std::latch::", WAIT_BARRIER },
	{ "Condvar::wait", WAIT_CONDITION },
	{ "cond_wait", WAIT_CONDITION },
	{ "cond_timedwait", WAIT_CONDITION },
	{ "sem_wait", WAIT_SEMAPHORE },
	{ "semaphore::_M_", WAIT_SEMAPHORE },
	{ "::mpmc::", WAIT_CHANNEL },
	{ "::mpsc::", WAIT_CHANNEL },
	{ "crossbeam_channel::", WAIT_CHANNEL },
	{ "__atomic_futex", WAIT_FUTURE },
	{ "pthread_clockjoin", WAIT_JOIN },
};

static enum wait_kind kind_of_state(const char *state)
{
	for (size_t i = 0; i < COUNT_OF(states); i++)
		if (strcmp(state, states[i].text) == 0)
			return states[i].kind;
	return WAIT_OTHER;
}

struct judge {
	const struct profile *profile;
	uint8_t *kind_of_function; /* WAIT_KINDS until it is needed. */
	uint8_t *place_of_module;
	struct key_set objects, stacks;
};

enum place { ELSEWHERE, IN_LIBC, IN_OPENMP };

static enum place place_of(const char *path)
{
	const char *name = text_base_name(path);
	if (text_starts_with(name, "libgomp") || text_starts_with(name, "libomp.") ||
	    text_starts_with(name, "libiomp"))
		return IN_OPENMP;
	return text_starts_with(name, "libc.so") || text_starts_with(name, "libpthread")
		       ? IN_LIBC
		       : ELSEWHERE;
}

static bool is_in_team(const struct judge *judge, const struct sample *sample)
{
	for (uint32_t level = 0; level < sample->depth; level++) {
		uint32_t mapping = judge->profile->locations.items[sample->stack[level]].mapping;
		enum place place =
			mapping == PROFILE_NO_MAPPING ? ELSEWHERE : judge->place_of_module[mapping];
		if (place != IN_LIBC)
			return place == IN_OPENMP;
	}
	return false;
}

static enum wait_kind kind_of_function(struct judge *judge, uint32_t function)
{
	uint8_t *kind = &judge->kind_of_function[function];
	for (size_t i = 0; *kind == WAIT_KINDS && i < COUNT_OF(functions); i++)
		if (strstr(judge->profile->functions.items[function].name, functions[i].text))
			*kind = functions[i].kind;
	return *kind = *kind == WAIT_KINDS ? WAIT_NONE : *kind;
}

/* Rust builds its barrier on a condition. */
static enum wait_kind kind_of_futex(struct judge *judge, const struct sample *sample)
{
	enum wait_kind found = WAIT_NONE;
	for (uint32_t level = 0; level < MIN(sample->depth, NAMED_DEPTH); level++) {
		enum wait_kind kind = kind_of_function(
			judge, judge->profile->locations.items[sample->stack[level]].function);
		if (!found || (found == WAIT_CONDITION && kind == WAIT_BARRIER))
			found = kind;
	}
	return found ?: WAIT_FUTEX;
}

/* Forked workers may share a lock, and otherwise have the same lines under it. */
static uint32_t number_object(struct judge *judge, const struct sample *sample, const char *name)
{
	const char *identity[] = { sample_process(sample).name, name };
	return name && *name && strcmp(name, MARKER_OTHER) != 0
		       ? key_set_add(&judge->objects, identity, sizeof identity).number
		       : NO_OBJECT;
}

static struct wait_facts facts_of_labels(struct judge *judge, const struct sample *sample)
{
	struct wait_facts facts = {
		.object = number_object(judge, sample, sample_label(sample, LABEL_WAIT_OBJECT))
	};
	size_t held = 0;
	for (uint32_t i = 0; i < sample->label_count && held < MOST_HELD; i++)
		if (strcmp(sample->labels[i].key, LABEL_HOLDING) == 0)
			facts.held[held++] = number_object(judge, sample, sample->labels[i].text);
	while (held < MOST_HELD)
		facts.held[held++] = NO_OBJECT;
	if (sample_activity(sample) == ACTIVITY_BLOCKED)
		facts.kind = wait_kind_named(sample_label(sample, LABEL_WAIT_KIND))
				     ?: kind_of_state(sample_label(sample, "state"));
	facts.is_for_work = facts.kind == WAIT_CONNECTION ||
			    (facts.kind && *sample_label(sample, LABEL_WAIT_FOR));
	return facts;
}

static void add_facts_of_stack(struct judge *judge, const struct sample *sample,
			       struct wait_facts *facts)
{
	uint64_t hash = hash_bytes(0, sample->stack, sample->depth * sizeof *sample->stack);
	facts->stack = key_set_add(&judge->stacks, &hash, sizeof hash).number;
	facts->is_in_team =
		(!facts->kind || facts->kind == WAIT_FUTEX || facts->kind == WAIT_CONDITION) &&
		is_in_team(judge, sample);
	if (facts->is_in_team)
		facts->kind = WAIT_BARRIER;
	else if (facts->kind == WAIT_FUTEX)
		facts->kind = kind_of_futex(judge, sample);
}

/* With no goroutine of the program's on it, a thread of Go's has nothing to run. */
static bool is_idle_in_go(const struct profile *profile, const uint8_t *owners,
			  const struct sample *sample)
{
	bool is_go = false;
	for (const uint32_t *frame = sample->stack; frame < sample->stack + sample->depth;
	     frame++) {
		const char *name = frame_function(profile, *frame)->name;
		if (owners[*frame] > OWNER_RUNTIME && *name != '[')
			return false;
		is_go |= text_starts_with(name, "runtime.");
	}
	return is_go;
}

struct wait_kinds wait_kinds_find(const struct profile *profile)
{
	AUTO_FREE uint8_t *of_function = xcalloc(profile->functions.count, 1);
	AUTO_FREE uint8_t *of_module = xcalloc(profile->mappings.count, 1);
	memset(of_function, WAIT_KINDS, profile->functions.count);
	for (size_t i = 0; i < profile->mappings.count; i++)
		of_module[i] = place_of(profile->mappings.items[i].path);
	struct judge judge = { profile, of_function, of_module, { 0 }, { 0 } };

	AUTO_FREE uint8_t *owners = profile_has_go(profile) ? frame_owners(profile) : NULL;

	/* Samples share their lists of labels. */
	AUTO(key_set_free) struct key_set lists = { 0 };
	ARRAY(struct wait_facts) of_list = { 0 };
	struct wait_facts *facts = xcalloc(profile->samples.count, sizeof *facts);
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		uint32_t list = key_set_add(&lists, &sample->labels, sizeof sample->labels).number;
		if (list >= of_list.count)
			ARRAY_PUSH(of_list, facts_of_labels(&judge, sample));
		facts[i] = of_list.items[list];
		add_facts_of_stack(&judge, sample, &facts[i]);
		facts[i].is_for_work |=
			owners && facts[i].kind && is_idle_in_go(profile, owners, sample);
	}
	struct wait_kinds kinds = { facts, judge.objects.count, judge.stacks.count };
	free(of_list.items);
	key_set_free(&judge.objects);
	key_set_free(&judge.stacks);
	return kinds;
}

void wait_kinds_free(struct wait_kinds *kinds)
{
	free(kinds->of);
}
