/* sampler/instrument/call_table.h: the memory and the clock of the exact modes. Safe in signal
 * context.
 *
 * The table stays at one address, but each connection puts a new file there. So all but its
 * counters has an original in private memory, which is written first. */
#pragma once
#include "common/protocol/call_table.h"
#include "sampler/sys/kernel.h"

#include <stdatomic.h>

enum { PROBE_BUCKETS = 1 << 14, PATH_BUCKETS = 1 << 17, MAX_PLT_STUBS = 1 << 14 };

enum probe_kind {
	PROBE_INNER,   /* A hook that may be in an inlined copy of its function. */
	PROBE_ENTRY,   /* A hook that opens a frame of its own. */
	PROBE_TIMED,   /* An import. */
	PROBE_UNTIMED, /* One that must see its real caller, or whose time is not its own. */
	PROBE_WATCHED, /* One that is not counted, but tells when frames are abandoned. */
};

struct probe {
	uintptr_t key;	    /* A hook's return address, or an import's slot. */
	uintptr_t function; /* At run time, as the program knows it. */
	uint32_t next;
	uint32_t unloads;  /* modules_unloads, when `key` last proved to be in that module... */
	uint64_t identity; /* ...which is this one. */
	/* Where a hook's function keeps its return address: so many words above a register. */
	enum { SLOT_UNKNOWN, SLOT_FROM_SP, SLOT_FROM_BP } slot_base;
	uint32_t slot_word;
	/* Set if others' calls come through an import's stub too, as it is the function's address.
	 */
	const struct code_range *only_from;
	uint32_t entry; /* An import's; see sampler/instrument/import_calls.h. */
	enum probe_kind kind;
	struct call_probe shared;
};

struct path {
	uintptr_t site;
	uint32_t next, depth;
	uint32_t first_child, next_sibling;
	struct call_step shared;
};

/* A call that has not returned. */
struct frame {
	uintptr_t
		position; /* Of its return address; see sampler/instrument/call_stack_sigsafe.c. */
	uintptr_t locals; /* Where those begin that could be a stack for other code. */
	uintptr_t return_address, function;
	uint32_t path, context;
};

/* One thread's. */
struct track {
	_Alignas(64) struct frame *top;
	struct frame *base, *last; /* `base` stands for no call, and is never left. */
	uintptr_t stack_low, stack_size;
	int64_t since;
	uint64_t pushes;
	struct call_thread *shared;
	uint32_t tid; /* 0 once several threads have used it. */
	uint32_t root;
	char name[WIRE_NAME_SIZE];
	atomic_bool is_vacant;
	_Atomic uint32_t unwatched_tid; /* Its user, if nothing will tell when that ends. */
};

/* See sampler/instrument/plt_stubs.h. */
struct plt_stub {
	uintptr_t stub, code;
};

struct originals {
	/* In a page that every kind of fork wipes, so that no child counts in its parent's file. */
	_Alignas(PAGE_BYTES) bool is_counting;
	_Alignas(PAGE_BYTES) uint32_t probe_buckets[PROBE_BUCKETS];
	uint32_t path_buckets[PATH_BUCKETS];
	struct track tracks[CALL_MAX_THREADS];
	struct probe probes[CALL_MAX_PROBES];
	char names[CALL_NAME_BYTES];
	struct path paths[CALL_MAX_PATHS];
	struct call_filter filter;
	struct plt_stub plt_stubs[MAX_PLT_STUBS];
};

/* What counting adds to a function's time and to its caller's, in ticks. */
struct overhead {
	int64_t callee, caller;
};

struct counting {
	struct originals *own; /* NULL unless an exact mode is on. */
	struct call_table *table;
	struct call_header header;
	int64_t began; /* When the present file was made. */
	size_t plt_stub_count;
	bool is_paused, has_lost_clock;
	struct overhead of_hook, of_import;
};

extern struct counting counting;

/* For a count, or the head of a chain, that other threads change. */
static inline uint32_t load_shared(const uint32_t *word)
{
	return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

bool call_table_create(void);
/* Counts in private memory, and from zero. */
bool call_table_withdraw(void);

/* Takes `amount` more of what `counter`, a member of counting.header, counts. Returns the first,
 * or 0 if that would pass `limit`. */
uint32_t call_table_take(uint32_t *counter, uint32_t amount, uint32_t limit);
/* Each copies an original to the table. */
void call_table_publish_probe(uint32_t index);
void call_table_publish_path(uint32_t index);
void call_table_publish_track(const struct track *track);

static inline int64_t real_ticks(void)
{
	return counting.header.clock == CALL_CLOCK_CPU_COUNTER ? cpu_counter()
							       : kernel_clock_ns(CLOCK_MONOTONIC);
}

static inline int64_t call_clock(void)
{
	return counting.header.stopped_at ?: real_ticks() - counting.header.skipped;
}
