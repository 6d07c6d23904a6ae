/* daemon/collector/offcpu/poller.h: blocked time. Polls a process's threads from outside, through
 * /proc, so that none is ever signalled or woken. */
#pragma once
#include "daemon/collector/target/thread.h"

enum {
	/* With more threads than this, a long sleeper is polled less often: its wake-up is then
	 * placed to within a sixteenth of its sleep. */
	FEW_THREADS = 16,
	BACKOFF_DIVISOR = 8,
};

/* One poll, which stands for `weight_ns`. Both return
 * false if the thread has gone. */
bool poller_poll(struct thread *thread, int64_t weight_ns);
/* Brings the thread's name and clocks up to date, before a reconciliation. */
bool poller_read_clocks(struct thread *thread);

/* For a thread that has ended long after its last poll: how long the sleep seen then went on. */
void poller_finish(struct thread *thread, int64_t end_ns);

/* Adds the threads that the sampler has not announced: libc's own, and those made by clone. */
void poller_find_threads(struct process *process, int64_t now_ns);

/* A thread that /proc stopped showing has turned out to be alive. */
void poller_note_hidden(struct process *process);
