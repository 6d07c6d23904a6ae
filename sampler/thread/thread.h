/* sampler/thread/thread.h: one sampled thread. Only the thread itself, and its handler, use its
 * state. */
#pragma once
#include "common/protocol/wire.h"
#include "interpreters/capture.h"
#include "sampler/thread/recent_rules.h"
#include "sampler/transport/connection.h"
#include "unwind/trace.h"

#include <signal.h>

enum { OWN_STACK_SIZE = 128 * 1024 }; /* Mostly untouched; the program's handlers may run on it. */

struct thread_labels {
	struct wire_label_store store;
	uint32_t epoch; /* Of the connection that knows where the store is. */
	bool has_changed;
	atomic_bool is_being_written;
};

struct thread {
	uint32_t tid;
	uint32_t epoch; /* Of the connection on which it was announced. */
	uintptr_t stack_low, stack_top, root_sp, routine;
	stack_t program_stack;	  /* The alternate stack that the program has asked for. */
	uintptr_t interrupted_sp; /* Where the last handler on an alternate stack came from. */

	/* The engine's. */
	int timer; /* -1 if there is none. */
	void *perf_page;
	int64_t perf_period_ns;
	bool perf_has_ticked;

	struct thread_labels labels;
	uint32_t known_renames; /* Of thread_renames, when its name was last sent. */

	/* The handler's. */
	int64_t owed_ns, least_weight_ns;
	uint32_t look_ups; /* Of rules: the last walk's, half of the one before, and so on. */
	struct connection_watch watch;
	struct script_thread script_thread;
	struct trace trace;
	struct recent_rules rules;  /* It stays valid for the next thread that gets this memory. */
	struct script_stack script; /* Untouched, unless the program has an interpreter. */
};

extern _Thread_local struct thread *current_thread; /* NULL in a thread that is not sampled. */

extern _Atomic uint32_t thread_renames; /* How often any thread has been given a name. */

/* The sampler's alternate stack lies just below the state. */
static inline stack_t own_stack(const struct thread *thread)
{
	return (stack_t){ .ss_sp = (char *)thread - OWN_STACK_SIZE, .ss_size = OWN_STACK_SIZE };
}

static inline bool stack_holds(stack_t stack, uintptr_t address)
{
	return address > (uintptr_t)stack.ss_sp &&
	       address - (uintptr_t)stack.ss_sp <= stack.ss_size;
}

/* Safe in signal context. */

/* Runs `job` with every signal blocked, on the sampler's stack if the thread has one, as the
 * program's may have little room left. */
void run_on_own_stack(void (*job)(void *), void *argument);
/* Sends the calling thread's clocks and name as a record of that type. */
void thread_report(struct connection *connection, enum wire_type type, unsigned flags);
