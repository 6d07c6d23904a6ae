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

static void set_mask(const struct task *task, uint64_t mask)
{
	ptrace(PTRACE_SETSIGMASK, task->tid, sizeof mask, &mask);
}

/* Only the thread itself can set an action. No handler may run while it does. */
static bool start_errand(struct task *task, uint64_t mask)
{
	const struct traced_process *process = task->process;
	thread_registers regs;
	if (!task_get_registers(task, &regs))
		return false;
	task->saved_registers = regs;
	task->saved_mask = mask;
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
	task_set_registers(task, &regs);
	set_mask(task, UINT64_MAX);
	task->errand = ERRAND_ACTION_ENTRY;
	return true;
}

void trap_signal_repair(struct task *task)
{
	uint64_t mask = 0, handler = task->process->trap_action.handler;
	ptrace(PTRACE_GETSIGMASK, task->tid, sizeof mask, &mask);
	bool was_blocked = was_blocked_with_others(mask), was_reset = handler == HANDLER_IGNORE;
	if (handler > HANDLER_IGNORE) {
		/* A lost handler proves that some thread had it blocked. */
		was_reset = !(task_status_of(task->tid).caught & SIGNAL_BIT(TRAP_SIGNAL));
		was_blocked = task->process->task_count == 1
				      ? was_reset
				      : was_blocked || (was_reset && task->has_had_trap_signal);
	}
	if (was_blocked)
		mask |= SIGNAL_BIT(TRAP_SIGNAL);
	if (!(was_reset && start_errand(task, mask)) && was_blocked)
		set_mask(task, mask);
}

void trap_signal_continue_errand(struct task *task)
{
	if (task->errand == ERRAND_ACTION_ENTRY) {
		task->errand = ERRAND_ACTION_EXIT;
		return;
	}
	task_set_registers(task, &task->saved_registers);
	set_mask(task, task->saved_mask);
	task->errand = ERRAND_NONE;
}

void trap_signal_note_action(struct task *task, thread_registers regs)
{
	struct kernel_action action;
	if ((int)CALL_ARGUMENT(regs, 0) == TRAP_SIGNAL && CALL_ARGUMENT(regs, 1) &&
	    space_read(task->process->space, CALL_ARGUMENT(regs, 1), &action, sizeof action))
		task->process->trap_action = action;
}

void trap_signal_note_delivery(struct task *task)
{
	struct kernel_action *action = &task->process->trap_action;
	task->has_had_trap_signal = true;
	if (action->handler > HANDLER_IGNORE && action->flags & SA_RESETHAND)
		action->handler = HANDLER_DEFAULT;
}

bool trap_signal_is_pending(const struct task *task)
{
	siginfo_t info;
	struct __ptrace_peeksiginfo_args place = { .nr = 1 };
	for (; ptrace(PTRACE_PEEKSIGINFO, task->tid, &place, &info) == 1; place.off++)
		if (info.si_signo == TRAP_SIGNAL && info.si_code == TRAP_CODE)
			return true;
	return false;
}
