#include "cover/task.h"

#include "common/cleanup.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ptrace.h>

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
	return ptrace(PTRACE_GETREGS, task->tid, 0, regs) == 0;
}

void task_set_registers(const struct task *task, const thread_registers *regs)
{
	ptrace(PTRACE_SETREGS, task->tid, 0, regs);
}

static const char *field(const char *text, const char *key)
{
	const char *found = strstr(text, key);
	return found ? found + strlen(key) : "";
}

struct task_status task_status_of(pid_t tid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/status", tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[16384]; /* The list of groups comes before the signals, and may be long. */
	ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof text - 1);
	text[MAX(size, 0)] = '\0';
	struct task_status status = {
		.has_ended = strchr("ZX", *field(text, "\nState:\t")),
		.pid = (pid_t)strtol(field(text, "\nTgid:"), NULL, 10),
		.parent = (pid_t)strtol(field(text, "\nPPid:"), NULL, 10),
		.ignored = strtoull(field(text, "\nSigIgn:"), NULL, 16),
		.caught = strtoull(field(text, "\nSigCgt:"), NULL, 16),
	};
	const char *name = field(text, "Name:\t");
	snprintf(status.name, sizeof status.name, "%.*s", (int)strcspn(name, "\n"), name);
	return status;
}
