/* cover/tracer/tracee.h: a traced thread, and its process. */
#pragma once
#include "common/os/proc_status.h"
#include "common/os/signal_set.h"
#include "cover/plan/x86_64.h"
#include "cover/tracer/space.h"

struct traced_process {
	pid_t pid;
	unsigned task_count;
	struct space *space;
	struct kernel_action trap_action; /* As the program has set it. */
};

/* A system call that the tracer follows from its entry to its exit. */
enum errand {
	ERRAND_NONE,
	ERRAND_ACTION_ENTRY, /* See trap_signal.h. */
	ERRAND_ACTION_EXIT,
	ERRAND_RESTART_ENTRY, /* See restart.h. */
	ERRAND_RESTART_EXIT,
	/* These two last until the thread's next call. */
	ERRAND_RESTART_INTERRUPTED,
	ERRAND_RESTART_OVER, /* A signal that the transfer raised, such as SIGPIPE, must not renew
				it. */
};

struct task {
	pid_t tid;
	struct traced_process *process; /* NULL until its parent has told of it. */
	int held_status;		/* Of the stop at which it waits for that. */

	/* It stays stopped until this thread, or with its own id its whole process, is untraced. */
	pid_t awaited;
	uint64_t last_stale_trap;
	bool has_had_trap_signal; /* One that was not ours. */

	enum errand errand;
	thread_registers saved_registers;
	uint64_t saved_mask;
	int64_t deadline_ns; /* Of a restarted call; 0 for none. */
	UT_hash_handle hh;
};

/* Takes over one use of `space`. */
void task_start_process(struct task *task, struct space *space, struct kernel_action trap_action);
void task_join(struct task *task, struct traced_process *process);
void task_leave_process(struct task *task);

/* These take a stopped task, and fail if it has been killed. */
bool task_get_registers(const struct task *task, thread_registers *regs);
void task_set_registers(const struct task *task, const thread_registers *regs);

struct proc_status task_status_of(pid_t tid); /* Zeros if it has gone. */
bool task_has_ended(pid_t tid);
