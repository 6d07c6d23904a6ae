/* cover/tracer/tracee.h: a traced thread, and its process. */
#pragma once
#include "common/os/proc_status.h"
#include "common/os/signal_set.h"
#include "cover/plan/x86_64.h"
#include "cover/tracer/space.h"

struct traced_process {
	pid_t pid;
	unsigned tracee_count;
	struct space *space;
	struct kernel_action trap_action; /* As the program has set it. */
};

/* A system call that the tracer follows from its entry to its exit. */
enum pending_call {
	PENDING_CALL_NONE,
	PENDING_CALL_ACTION_ENTRY, /* See trap_signal.h. */
	PENDING_CALL_ACTION_EXIT,
	PENDING_CALL_RESTART_ENTRY, /* See restart.h. */
	PENDING_CALL_RESTART_EXIT,
	/* These two last until the thread's next call. */
	PENDING_CALL_RESTART_INTERRUPTED,
	PENDING_CALL_RESTART_OVER, /* A signal that the transfer raised, such as SIGPIPE, must not
				renew it. */
};

struct tracee {
	pid_t tid;
	struct traced_process *process; /* NULL until its parent has told of it. */
	int held_status;		/* Of the stop at which it waits for that. */

	/* It stays stopped until this thread, or with its own id its whole process, is untraced. */
	pid_t awaited;
	uint64_t last_stale_trap;
	bool has_had_trap_signal; /* One that was not ours. */

	enum pending_call pending_call;
	thread_registers saved_registers;
	uint64_t saved_mask;
	int64_t deadline_ns; /* Of a restarted call; 0 for none. */
	UT_hash_handle hh;
};

/* Takes over one use of `space`. */
void tracee_start_process(struct tracee *tracee, struct space *space,
			  struct kernel_action trap_action);
void tracee_join(struct tracee *tracee, struct traced_process *process);
void tracee_leave_process(struct tracee *tracee);

/* These take a stopped tracee, and fail if it has been killed. */
bool tracee_get_registers(const struct tracee *tracee, thread_registers *regs);
void tracee_set_registers(const struct tracee *tracee, const thread_registers *regs);

struct proc_status tracee_status(pid_t tid); /* Zeros if it has gone. */
bool tracee_has_ended(pid_t tid);
