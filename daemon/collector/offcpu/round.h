/* daemon/collector/offcpu/round.h: one process's part of a round: polls the threads that are due,
 * and reconciles their accounts. It reaches the system only through the process's `os`. */
#pragma once
#include "daemon/collector/target/thread.h"

/* `round_ns` is the usual time between calls, and `elapsed_ns` the real one. */
void round_poll(struct process *process, int64_t now_ns, int64_t round_ns, int64_t elapsed_ns);
void round_finish_thread(struct thread *thread, int64_t time_ns); /* Before its account closes. */
/* Every thread, as of `now_ns` or of an exec. `is_alive` says whether they can still be asked. */
void round_reconcile(struct process *process, int64_t now_ns, bool is_alive,
		     enum reconcile_reason reason);

void round_set_paused(struct process *process, bool is_paused);
void round_read_pause(
	struct process *process); /* From its memory; it tells of only some changes. */
