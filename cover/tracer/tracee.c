#include "cover/tracer/tracee.h"

#include "common/cleanup.h"
#include "common/os/ptrace/machine.h"

void tracee_start_process(struct tracee *tracee, struct space *space,
			  struct kernel_action trap_action)
{
	struct traced_process *process = xcalloc(1, sizeof *process);
	*process = (struct traced_process){ tracee->tid, 0, space, trap_action };
	tracee_join(tracee, process);
}

void tracee_join(struct tracee *tracee, struct traced_process *process)
{
	tracee_leave_process(tracee);
	tracee->process = process;
	process->tracee_count++;
}

void tracee_leave_process(struct tracee *tracee)
{
	struct traced_process *process = TAKE(tracee->process);
	if (process && !--process->tracee_count) {
		space_leave(process->space);
		free(process);
	}
}

bool tracee_get_registers(const struct tracee *tracee, thread_registers *regs)
{
	return machine_get_registers(tracee->tid, regs);
}

void tracee_set_registers(const struct tracee *tracee, const thread_registers *regs)
{
	machine_set_registers(tracee->tid, regs);
}

struct proc_status tracee_status(pid_t tid)
{
	struct proc_status status;
	proc_status_read(tid, tid, &status);
	return status;
}

bool tracee_has_ended(pid_t tid)
{
	char state = tracee_status(tid).state;
	return !state || state == 'Z' || state == 'X';
}
