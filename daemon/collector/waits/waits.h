/* daemon/collector/waits/waits.h: follows each wait that a poll finds, from the first sight of it
 * until its waker is known. What it learns goes into the thread's `polled.wait`, and from there
 * into its samples. */
#pragma once
#include "daemon/collector/target/thread.h"

/* The call has just been read. This does what cannot wait for the stack, and the next the rest. */
void waits_notice(struct thread *thread, const struct waiting_call *call);
void waits_describe(struct thread *thread, const struct stack *stack);

void waits_go_on(struct thread *thread); /* It is still the same wait. */
/* The thread has run since it was last seen, and has waited for a CPU for `queued_ns`. */
void waits_end(struct thread *thread, int64_t queued_ns);
/* Looks for the waker of the wait before, whose word may have come late. */
void waits_settle(struct thread *thread);
void waits_finish(struct thread *thread); /* Before its account closes. */

void waits_open_process(struct process *process);
void waits_tend_process(struct process *process, int64_t now_ns); /* Each round. */
void waits_close_process(struct process *process);
