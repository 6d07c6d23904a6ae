#include "cover/tracer/privilege.h"
#include "cover/tracer/scan.h"
#include "cover/tracer/tracer_parts.h"
#include "cover/tracer/trap_signal.h"

#include <linux/sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

/* A thread has one tracer at most. */
static void make_way_for_tracer(struct tracer *tracer, struct tracee *tracee, thread_registers regs)
{
	uint32_t request = CALL_ARGUMENT(regs, 0);
	const struct tracee *target = NULL;
	if (request == PTRACE_TRACEME)
		target = tracee;
	else if (request == PTRACE_ATTACH || request == PTRACE_SEIZE)
		target = tracer_find_tracee(tracer, (pid_t)CALL_ARGUMENT(regs, 1));
	if (!target || !target->process)
		return;
	tracer_release(tracer, target, "another program traced it");
	if (target != tracee)
		tracee->awaited = target->tid;
}

static bool leaves_root(thread_registers regs, long call)
{
	int count = call == SYS_setuid || call == SYS_setgid	   ? 1
		    : call == SYS_setreuid || call == SYS_setregid ? 2
								   : 3;
	for (int i = 0; i < count; i++) {
		uid_t id = CALL_ARGUMENT(regs, i);
		if (id && id != (uid_t)-1)
			return true;
	}
	return false;
}

static void take_hook(struct tracer *tracer, struct tracee *tracee, struct hook hook, uint64_t bias)
{
	thread_registers regs;
	if (!tracee_get_registers(tracee, &regs))
		return;
	PROGRAM_COUNTER(regs) = bias + hook.resume_addr;
	if (hook.system_call)
		CALL_TO_MAKE(regs) = hook.system_call;
	tracee_set_registers(tracee, &regs);
	trap_signal_repair(tracee);

	switch (hook.kind) {
	case HOOK_LOADER:
		scan_space(tracee->process->space, &tracer->shelf, tracee->tid, false);
		break;
	case HOOK_SIGACTION:
		trap_signal_note_action(tracee, regs);
		break;
	case HOOK_PTRACE:
		make_way_for_tracer(tracer, tracee, regs);
		break;
	case HOOK_PRCTL: /* The memory of its children would be closed to us, with our traps in it.
			  */
		if ((int)CALL_ARGUMENT(regs, 0) == PR_SET_DUMPABLE && !CALL_ARGUMENT(regs, 1))
			tracer_release(tracer, tracee, "it forbade tracing");
		break;
	case HOOK_IDENTITY: /* Likewise. */
		if (leaves_root(regs, hook.system_call))
			tracer_release(tracer, tracee, "it became another user");
		break;
	case HOOK_LEAK_CHECK:
		tracer_release(tracer, tracee, "LeakSanitizer's check began");
		tracee->awaited = tracee->tid;
		break;
	}
}

bool tracer_take_trap(struct tracer *tracer, struct tracee *tracee)
{
	struct space *space = tracee->process->space;
	siginfo_t info;
	if (ptrace(PTRACE_GETSIGINFO, tracee->tid, 0, &info) != 0 || info.si_code != TRAP_CODE)
		return false;
	uint64_t runtime_addr = (uintptr_t)info.si_addr;
	struct trap trap = space_take_trap(space, runtime_addr);
	if (!trap.image) { /* It may have been forked just before a library was unloaded. */
		scan_space(space, &tracer->shelf, tracee->tid, false);
		trap = space_take_trap(space, runtime_addr);
	}
	if (trap.hook) {
		take_hook(tracer, tracee, *trap.hook, trap.image->bias);
		return true;
	}
	/* Another thread was quicker, or the real instruction is invalid too. A second try tells.
	 */
	if (!trap.image || (trap.is_stale && tracee->last_stale_trap == runtime_addr))
		return false;
	tracee->last_stale_trap = trap.is_stale ? runtime_addr : 0;
	trap_signal_repair(tracee);
	return true;
}

static uint64_t clone_flags(const struct tracee *parent)
{
	thread_registers regs;
	uint64_t flags = 0;
	if (!tracee_get_registers(parent, &regs) || !runs_native_code(&regs))
		return 0;
#ifdef SYS_vfork
	if (CALL_MADE(regs) == SYS_vfork)
		return CLONE_VM;
#endif
	if (CALL_MADE(regs) == SYS_clone)
		flags = CALL_ARGUMENT(regs, 0);
	else if (CALL_MADE(regs) == SYS_clone3)
		space_read(parent->process->space, CALL_ARGUMENT(regs, 0), &flags, sizeof flags);
	return flags;
}

void tracer_take_child(struct tracee *parent, struct tracee *child)
{
	struct traced_process *process = parent->process;
	uint64_t flags = clone_flags(parent);
	if (flags & CLONE_THREAD) {
		tracee_join(child, process);
		return;
	}
	struct space *space = flags & CLONE_VM ? space_share(process->space)
					       : space_open(child->tid, process->space);
	tracee_start_process(child, space,
			     flags & CLONE_CLEAR_SIGHAND
				     ? trap_action_without_handler(process->trap_action)
				     : process->trap_action);
	if (process->space->is_released)
		space_release(space);
	else if (space != process->space)
		space_catch_up(process->space);
}

void tracer_take_exec(struct tracer *tracer, struct tracee *tracee)
{
	bool was_released = tracee->process->space->is_released;
	bool is_command = tracee->tid == tracer->root && !tracer->root_has_started;
	tracer->root_has_started = true;
	struct proc_status status = tracee_status(tracee->tid);
	struct space *space = space_open(tracee->tid, NULL);
	tracee_start_process(tracee, space,
			     (struct kernel_action){
				     .handler = (status.ignored & SIGNAL_BIT(TRAP_SIGNAL)) != 0 });
	tracee->pending_call = PENDING_CALL_NONE;
	tracee->has_had_trap_signal = false;
	if (privilege_arrange_second_exec(tracee) || space->memory < 0 || was_released)
		space_release(space);
	else
		scan_space(space, &tracer->shelf, tracee->tid, is_command);
	if (space->is_released && !was_released)
		findings_note(tracer->shelf.findings,
			      "%s is not covered, nor what it starts, since %s", status.name,
			      space->memory < 0 ? "its memory cannot be opened"
						: "it has privileges");
}
