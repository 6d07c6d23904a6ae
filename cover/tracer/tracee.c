#include "cover/tracer/tracee.h"

#include "common/cleanup.h"
#include "common/os/ptrace/machine.h"

void task_start_process(struct task *task, struct space *space, struct kernel_action trap_action)
{
	struct traced_process *process = xcalloc(1, sizeof *process);
	*process = (struct traced_process){ task->tid, 0, space, trap_action };
	task_join(task, process);
}

void task_join(struct task *task, struct traced_process *process)
{
	task_leave_process(task);
	task->process = process;
	process->task_count++;
}

void task_leave_process(struct task *task)
{
	struct traced_process *process = TAKE(task->process);
	if (process && !--process->task_count) {
		space_leave(process->space);
		free(process);
	}
}

bool task_get_registers(const struct task *task, thread_registers *regs)
{
	return machine_get_registers(task->tid, regs);
}

void task_set_registers(const struct task *task, const thread_registers *regs)
{
	machine_set_registers(task->tid, regs);
}

struct proc_status task_status_of(pid_t tid)
{
	struct proc_status status;
	proc_status_read(tid, tid, &status);
	return status;
}

bool task_has_ended(pid_t tid)
{
	char state = task_status_of(tid).state;
	return !state || state == 'Z' || state == 'X';
}
