/* common/os/ptrace/machine.h: registers as perf and ptrace give them, and how a system call uses
 * them. */
#pragma once
#include "unwind/registers.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/user.h>

/* Of a thread that is in a ptrace stop. They fail if it has been killed. */
bool machine_get_registers(int tid, struct user_regs_struct *raw);
bool machine_set_registers(int tid, const struct user_regs_struct *raw);

uint64_t machine_perf_registers(void); /* The mask to ask for. */
void machine_take_perf_registers(struct registers *registers, const uint64_t *values);
void machine_take_ptrace_registers(struct registers *registers, const struct user_regs_struct *raw);

/* Whether the thread is in a system call, or has only just left one. */
bool machine_is_at_system_call(const struct registers *registers);

struct system_call {
	long number;
	uint64_t arguments[6];
	long result;
};

/* The call that a stopped thread is returning from, if any. */
bool machine_read_call(const struct user_regs_struct *raw, struct system_call *call);
void machine_set_result(struct user_regs_struct *raw, long result);
/* Makes a thread that is returning from a call go back and make this one. */
void machine_call_again(struct user_regs_struct *raw, const struct system_call *call);

/* Results that only a tracer sees. After the last, the kernel makes the call again, unless it runs
 * a signal's handler first: then the result is EINTR. */
enum { RESTART_IF_ASKED = -512, RESTART_UNLESS_HANDLED = -514 };

static inline bool call_was_interrupted(long result)
{
	return result == -EINTR || (result <= RESTART_IF_ASKED && result >= RESTART_UNLESS_HANDLED);
}

/* Calls such as epoll_wait fail with EINTR after any stop. `close` has done its work by then. */
static inline bool call_needs_restart(long number, long result)
{
	return result == -EINTR && number != SYS_close;
}
