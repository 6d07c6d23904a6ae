/* daemon/collector/account/account.h: one thread's samples, weighed against its clocks.
 *
 * Samples say where time went; the clocks say exactly how much there was. So samples wait here
 * until a reconciliation spreads the clocks' time over them, and puts under a marker what they
 * cannot stand for. A short thread has too few samples for that; see aggregate/short_threads.h. */
#pragma once
#include "daemon/collector/account/slicer.h"
#include "daemon/collector/aggregate/recording.h"

/* A sample of time. The references are its holder's. */
struct entry {
	struct stack *stack; /* NULL if it is paused. */
	int state;
	int64_t count, time_ns;
	struct interval end; /* It ended at some time in this. */
	uint32_t flags;	     /* For its slice. */
	struct label_set *labels;
	struct wait_tags tags;
	uint32_t wait;	/* Which of its thread's waits it is part of; or 0. */
	uint32_t waker; /* For its slice. */
	bool is_paused;
	char name[WIRE_NAME_SIZE]; /* The thread's at the time; empty for its latest. */
};

static inline struct interval moment(int64_t time_ns)
{
	return (struct interval){ time_ns, time_ns };
}

static inline struct entry entry_of(struct stack *stack, int state, int64_t count, int64_t time_ns,
				    struct interval end)
{
	return (struct entry){
		.stack = stack, .state = state, .count = count, .time_ns = time_ns, .end = end
	};
}

/* Since the thread's beginning. */
struct totals {
	int64_t now_ns, life_ns, cpu_ns;
	int64_t sleeps;		  /* Since the last reconciliation; -1 if unknown. */
	int64_t preemptions;	  /* -1 unless it has ended, and said so. */
	int64_t cost_of_sleep_ns; /* The CPU time that one takes. */
	bool is_running;	  /* If so, `cpu_ns` may be a kernel tick old. */
};

struct account {
	int64_t period_ns;
	int64_t poll_ns; /* Between polls of the blocked thread, where that exceeds the period. */
	int64_t widest_poll_ns; /* The same among its process's threads, if it is thinned; or 0. */
	bool has_wall;
	bool is_renamed_often; /* Then each sample keeps the name that it was taken under. */
	bool is_starved;       /* See daemon/collector/offcpu/waker.h. */
	bool lacks_stacks;     /* The blocked thread's cannot be read. */
	int64_t start_up_ns;   /* CPU time from before the totals begin, until it is reconciled. */
	struct recording *recording;
	struct row_key key; /* Whose the rows are. */

	/* Private. */
	ARRAY(struct entry) entries;
	struct entry last_on_cpu, last_blocked;
	struct slicer slicer;
	struct interval batch; /* From the reconciliation before the last to the last. */
	int64_t emitted_cpu_ns, emitted_off_cpu_ns, preempted_ns;
	int64_t ticked_ns, sleeping_cost_ns; /* All nominal CPU weights, and see charge_sleeps(). */
	bool cpu_was_unexplained;
};

/* A sample with its nominal weight. Takes its own references. */
void account_add(struct account *account, struct entry sample);
/* Time spent waiting for a CPU. After a wake-up the stack was that of the last sleep; after a
 * preemption it was one of those that use the CPU. */
void account_add_waits(struct account *account, int64_t after_waking_ns, int64_t preempted_ns);

/* These three tell what is learned only after a sample has been added. */
void account_set_waker(struct account *account, uint32_t wait, uint32_t waker);
void account_note_held(struct account *account, struct wait_object *lock); /* At the last. */
void account_shorten_sleep(struct account *account, int64_t time_ns);	   /* The latest. */

/* Gives the present name to the samples so far, and sets `is_renamed_often`. */
void account_keep_names(struct account *account);

/* Goes straight into the recording, and is no part of what the clocks measure. */
struct row *account_record(const struct account *account, struct entry entry);

enum reconcile_reason {
	RECONCILE_ROUTINE,  /* May leave anything for later. */
	RECONCILE_FOR_FILE, /* Leaves only a few periods. */
	RECONCILE_FINAL,    /* Leaves nothing, and releases the account's memory. */
};

/* False if it is too early for a routine one. */
bool account_reconcile(struct account *account, const struct totals *totals,
		       enum reconcile_reason reason);
