/* daemon/collector/target/thread.h: one thread of a process: its clocks, and its account's way into
 * the recording. */
#pragma once
#include "daemon/collector/account/account.h"
#include "daemon/collector/target/process.h"
#include "interpreters/capture.h"

/* A thread's records may be read so long after it has gone. */
#define LATE_RECORDS_NS (100 * MILLISECOND_NS)

/* Where a thread was seen to block. */
struct sleep {
	uint64_t sp, pc;
	int state;
	struct stack *stack;
};

/* What offcpu/ keeps between polls. */
struct poll_state {
	struct schedule schedule;
	bool is_asleep; /* In sleeps[0], at the last poll. */
	bool was_refused;
	struct sleep sleeps[4];	  /* The latest first. */
	struct waiting_call call; /* Of the latest. */
	/* The second is the one before, until its waker has had time to speak. */
	struct wait wait, ended_wait;
	uint32_t waits;
	uint64_t last_futex;
	struct descriptor_set *set;    /* Of the latest call that had one. Owned; may be NULL. */
	int64_t waited_when_asleep_ns; /* For a CPU, in all, when the latest was found. */
	int64_t seen_ns;	       /* Until when its sleep has been accounted for. */
	int64_t clock_ns;	       /* Its process's poll_rate.clock_ns at the last poll. */
	int64_t spacing_ns; /* The longest that the budget has put between polls of late; or 0. */
	int64_t ahead_ns;   /* Of the last poll's weight, what stands for the time after it. */
	int64_t skipped_ns, asleep_ns, backoff_ns;
	uint64_t job; /* What it is alike with others in; 0 until it has been seen asleep. */
	int64_t awaited_until_ns;
	int64_t earlier_sleep_ns;  /* The longest of late. */
	int64_t unpolled_since_ns; /* See awake_threads.h. */
	/* For telling the two kinds of wait for a CPU apart. */
	struct task_status status;
	int64_t sorted_wait_ns, sorted_timeslices, scheduled_ns;
	int open_sleeps, open_preemptions; /* The weight of the wait that is under way. */
	int close_polls, sleepless_sortings;
};

/* See offcpu/waker.h. */
struct starvation {
	int64_t ticked_ns; /* Since `since`. */
	struct schedule since;
	int64_t until_ns, hold_ns;
};

struct thread {
	uint32_t tid; /* As its own process sees it. */
	struct process *process;

	uint64_t stack_top, root_sp; /* 0 if the sampler has not announced the thread. */
	bool is_finished;
	struct task task; /* Its tid is 0 until it has been found in /proc. */

	int64_t began_ns, reconciled_ns;
	int64_t missed_ns;			      /* When /proc stopped showing it, or 0. */
	int64_t cpu_at_begin_ns;		      /* -1 until the first reading. */
	int64_t cpu_ns;				      /* The last reading, plus the ticks since. */
	int64_t sleeps, sleeps_when_reconciled;	      /* -1 if unknown. */
	uint32_t first_preemptions, last_preemptions; /* As in struct wire_thread. */
	int names;			/* How many it has been seen with, up to a few. */
	char tick_name[WIRE_NAME_SIZE]; /* Empty until the sampler has told of a new one. */
	struct starvation starvation;
	struct script_thread script_thread;
	struct account account;
	struct poll_state polled;
	uint64_t stratum_key;
	size_t awake_index;
	UT_hash_handle hh;
};

/* A thread's id in its samples. The two ids of a first thread differ across PID namespaces. */
static inline uint32_t thread_label(const struct process *process, uint32_t tid)
{
	return tid == process->own_pid ? (uint32_t)process->origin->pid : tid;
}

/* Whether polls that are so far apart tell how much, but hardly when. */
static inline bool process_is_thinned_at(const struct process *process, int64_t spacing_ns)
{
	return spacing_ns > BACKOFF_PERIODS * MAX(process->period_ns, MILLISECOND_NS);
}

static inline bool thread_is_thinned(const struct thread *thread)
{
	return process_is_thinned_at(thread->process, thread->polled.spacing_ns);
}

size_t threads_in_all(void);				/* Of every process. */
int64_t thread_spacing_ns(const struct thread *thread); /* As the budget has it now; or 0. */
struct thread *thread_find(struct process *process, uint32_t tid);
/* Ends any earlier thread with that id. `cpu_ns` may be -1. */
struct thread *thread_begin(struct process *process, uint32_t tid, int64_t time_ns, int64_t cpu_ns);
/* Takes the name and clocks that the thread itself has sent. */
void thread_take_report(struct thread *thread, const struct wire_thread *report);
void thread_take_cpu_clock(struct thread *thread, int64_t cpu_ns);
/* `stack` is NULL during a pause. The tick came at some time in `when`. */
void thread_add_tick(struct thread *thread, struct stack *stack, int state, int64_t weight_ns,
		     struct interval when);
/* The same for ticks that were dropped. */
void thread_add_loss(struct thread *thread, int64_t weight_ns);
void thread_set_name(struct thread *thread, const char name[WIRE_NAME_SIZE]);
void thread_set_tick_name(struct thread *thread, const char name[WIRE_NAME_SIZE]);

/* After RECONCILE_FINAL the thread is finished, and takes no more samples. */
void thread_reconcile(struct thread *thread, int64_t now_ns, enum reconcile_reason reason);
/* Reconciles, and frees all but a first thread, which /proc goes on showing after its end. */
void thread_end(struct thread *thread, int64_t time_ns);
void thread_free(struct thread *thread); /* It must be finished. */
