/* daemon/collector/heap/memory.h: how much memory a process has: what is resident, and, if it
 * samples that, its heap. */
#pragma once
#include "daemon/collector/target/thread.h"

void memory_open(struct process *process, bool has_heap);
void memory_close(struct process *process);

/* The thread need not be one of its process's list. `stack` is lent. */
void memory_take_allocation(const struct thread *thread, struct stack *stack,
			    const struct wire_allocation *sample, int64_t now_ns);
void memory_take_release(struct process *process, const struct wire_release *record);
void memory_take_loss(struct process *process, const struct wire_heap_loss *record);
void memory_take_report(struct process *process, const struct wire_thread *report);

void memory_attend(struct process *process, int64_t now_ns); /* Once a round. */
/* Brings the recording up to date. `can_be_read` if the process is sure to be there. */
void memory_reconcile(struct process *process, int64_t now_ns, bool can_be_read, bool is_final);
/* Adds what it had allocated by the last reconciliation. */
void memory_add_past(const struct process *process, struct recording *recording);
