#include "cover/tracer/trap_signal.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>

enum { HANDLER_DEFAULT, HANDLER_IGNORE };

struct kernel_action trap_action_without_handler(struct kernel_action action)
{
	return (struct kernel_action){ .handler = action.handler == HANDLER_IGNORE };
}

/* Its own bit is gone. But programs block the signals of faults all together, or not at all. */
static bool was_blocked_with_others(uint64_t mask)
{
	return mask & SIGNAL_BIT(SIGFPE) && mask & (SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGTRAP));
}

static void set_mask(const struct tracee *tracee, uint64_t mask)
{
	ptrace(PTRACE_SETSIGMASK, tracee->tid, sizeof mask, &mask);
}

/* Only the thread itself can set an action. No handler may run while it does. */
static bool start_pending_call(struct tracee *tracee, uint64_t mask)
{
	const struct traced_process *process = tracee->process;
	thread_registers regs;
	if (!tracee_get_registers(tracee, &regs))
		return false;
	tracee->saved_registers = regs;
	tracee->saved_mask = mask;
	PROGRAM_COUNTER(regs) = space_system_call_address(process->space);
	CALL_TO_MAKE(regs) = SYS_rt_sigaction;
	CALL_ARGUMENT(regs, 0) = TRAP_SIGNAL;
	CALL_ARGUMENT(regs, 1) = scratch_address(&regs);
	CALL_ARGUMENT(regs, 2) = 0;
	CALL_ARGUMENT(regs, 3) = sizeof mask;
	if (!PROGRAM_COUNTER(regs) ||
	    !space_write(process->space, scratch_address(&regs), &process->trap_action,
			 sizeof process->trap_action))
		return false;
	tracee_set_registers(tracee, &regs);
	set_mask(tracee, UINT64_MAX);
	tracee->pending_call = PENDING_CALL_ACTION_ENTRY;
	return true;
}

void trap_signal_repair(struct tracee *tracee)
{
	uint64_t mask = 0, handler = tracee->process->trap_action.handler;
	ptrace(PTRACE_GETSIGMASK, tracee->tid, sizeof mask, &mask);
	bool was_blocked = was_blocked_with_others(mask), was_reset = handler == HANDLER_IGNORE;
	if (handler > HANDLER_IGNORE) {
		/* A lost handler proves that some thread had it blocked. */
		was_reset = !(tracee_status(tracee->tid).caught & SIGNAL_BIT(TRAP_SIGNAL));
		was_blocked = tracee->process->tracee_count == 1
				      ? was_reset
				      : was_blocked || (was_reset && tracee->has_had_trap_signal);
	}
	if (was_blocked)
		mask |= SIGNAL_BIT(TRAP_SIGNAL);
	if (!(was_reset && start_pending_call(tracee, mask)) && was_blocked)
		set_mask(tracee, mask);
}

void trap_signal_continue_pending_call(struct tracee *tracee)
{
	if (tracee->pending_call == PENDING_CALL_ACTION_ENTRY) {
		tracee->pending_call = PENDING_CALL_ACTION_EXIT;
		return;
	}
	tracee_set_registers(tracee, &tracee->saved_registers);
	set_mask(tracee, tracee->saved_mask);
	tracee->pending_call = PENDING_CALL_NONE;
}

void trap_signal_note_action(struct tracee *tracee, thread_registers regs)
{
	struct kernel_action action;
	if ((int)CALL_ARGUMENT(regs, 0) == TRAP_SIGNAL && CALL_ARGUMENT(regs, 1) &&
	    space_read(tracee->process->space, CALL_ARGUMENT(regs, 1), &action, sizeof action))
		tracee->process->trap_action = action;
}

void trap_signal_note_delivery(struct tracee *tracee)
{
	struct kernel_action *action = &tracee->process->trap_action;
	tracee->has_had_trap_signal = true;
	if (action->handler > HANDLER_IGNORE && action->flags & SA_RESETHAND)
		action->handler = HANDLER_DEFAULT;
}

bool trap_signal_is_pending(const struct tracee *tracee)
{
	siginfo_t info;
	struct __ptrace_peeksiginfo_args location = { .nr = 1 };
	for (; ptrace(PTRACE_PEEKSIGINFO, tracee->tid, &location, &info) == 1; location.off++)
		if (info.si_signo == TRAP_SIGNAL && info.si_code == TRAP_CODE)
			return true;
	return false;
}
