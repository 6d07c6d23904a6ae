#include "cover/tracer/restart.h"
#include "cover/tracer/scan.h"
#include "cover/tracer/tracer_parts.h"
#include "cover/tracer/trap_signal.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum { SYSTEM_CALL_STOP = SIGTRAP | 0x80 };

struct task *tracer_find_task(const struct tracer *tracer, pid_t tid)
{
	struct task *task;
	HASH_FIND_INT(tracer->tasks, &tid, task);
	return task;
}

static struct task *find_or_add_task(struct tracer *tracer, pid_t tid)
{
	struct task *task = tracer_find_task(tracer, tid);
	if (!task) {
		task = xcalloc(1, sizeof *task);
		task->tid = tid;
		HASH_ADD_INT(tracer->tasks, tid, task);
	}
	return task;
}

static void forget_task(struct tracer *tracer, struct task *task)
{
	if (!task)
		return;
	tracer->held_count -= task->held_status != 0;
	task_leave_process(task);
	HASH_DEL(tracer->tasks, task);
	free(task);
}

bool tracer_seize(struct tracer *tracer, pid_t pid, struct error *err)
{
	long options = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
		       PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD;
	if (ptrace(PTRACE_SEIZE, pid, 0, options) != 0)
		return error_from_errno(err, errno,
					"cannot trace the command (a debugger, a sandbox or "
					"kernel.yama.ptrace_scope above 1 may forbid it)");
	tracer->root = pid;
	task_start_process(find_or_add_task(tracer, pid), space_open(pid, NULL),
			   (struct kernel_action){ 0 });
	return true;
}

static bool has_breakpoints(const struct space *space)
{
	ARRAY_FOREACH(image, space->images)
		if (image->binary->sites.count)
			return true;
	return false;
}

void tracer_release(struct tracer *tracer, const struct task *task, const char *reason)
{
	struct space *space = task->process->space;
	if (space->is_released)
		return;
	if (reason && has_breakpoints(space))
		findings_note(tracer->shelf.findings, "what %s ran after %s is not counted",
			      task_status_of(task->process->pid).name, reason);
	else if (reason)
		findings_note(tracer->shelf.findings, "what %s started after %s is not counted",
			      task_status_of(task->process->pid).name, reason);
	space_release(space);
	for (const struct task *user = tracer->tasks; user; user = user->hh.next)
		if (user->process && user->process->space == space)
			ptrace(PTRACE_INTERRUPT, user->tid, 0, 0);
}

void tracer_release_all(struct tracer *tracer)
{
	for (const struct task *task = tracer->tasks; task; task = task->hh.next)
		if (task->process)
			tracer_release(tracer, task, NULL);
}

static void hold(struct tracer *tracer, struct task *task, int status)
{
	task->held_status = status;
	tracer->held_count++;
}

static int unhold(struct tracer *tracer, struct task *task)
{
	int status = task->held_status;
	tracer->held_count -= status != 0;
	task->held_status = 0;
	return status;
}

/* The task may be freed. */
static void resume(struct tracer *tracer, struct task *task, int signo, bool is_group_stop)
{
	struct space *space = task->process->space;
	space->stopped_tid = task->tid;
	if (space->is_released && space->write_error)
		space_release(space);
	if (space->is_released && restart_end_errand(task) && !trap_signal_is_pending(task)) {
		/* If that fails it has been killed, and its end is still to be reported. */
		if (ptrace(PTRACE_DETACH, task->tid, 0, signo) == 0)
			forget_task(tracer, task);
		return;
	}
	ptrace(is_group_stop  ? PTRACE_LISTEN
	       : task->errand ? PTRACE_SYSCALL
			      : PTRACE_CONT,
	       task->tid, 0, signo);
}

static pid_t event_tid(const struct task *task)
{
	unsigned long tid = 0;
	ptrace(PTRACE_GETEVENTMSG, task->tid, 0, &tid);
	return (pid_t)tid;
}

static void take_clone(struct tracer *tracer, struct task *parent)
{
	pid_t tid = event_tid(parent);
	/* The child may have been killed, and reaped, before its parent got to tell of it. */
	if (!tid ||
	    waitid(P_PID, tid, &(siginfo_t){ 0 }, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
		return;
	struct task *child = find_or_add_task(tracer, tid);
	if (!child->process)
		tracer_take_child(parent, child);
}

/* Returns the signal to deliver. */
static int take_signal(struct tracer *tracer, struct task *task, int signo)
{
	if (signo == SYSTEM_CALL_STOP) {
		if (task->errand == ERRAND_ACTION_ENTRY || task->errand == ERRAND_ACTION_EXIT)
			trap_signal_continue_errand(task);
		else if (task->errand)
			restart_continue_errand(task);
		return 0;
	}
	if (signo == TRAP_SIGNAL && tracer_take_trap(tracer, task))
		return 0;
	if (signo == TRAP_SIGNAL)
		trap_signal_note_delivery(task);
	restart_at_stop(task, signo);
	return signo;
}

static void take_stop(struct tracer *tracer, struct task *task, int status)
{
	int event = status >> 16, signo = WSTOPSIG(status), delivered = 0;
	bool is_group_stop = event == PTRACE_EVENT_STOP && signo != SIGTRAP;
	task->process->space->stopped_tid = task->tid;
	if (!event) {
		delivered = take_signal(tracer, task, signo);
	} else if (event == PTRACE_EVENT_EXEC) {
		pid_t former = event_tid(task); /* Any thread that execs becomes the leader. */
		if (former != task->tid)
			forget_task(tracer, tracer_find_task(tracer, former));
		tracer_take_exec(tracer, task);
	} else if (event != PTRACE_EVENT_STOP) {
		take_clone(tracer, task);
	} else if (!is_group_stop) {
		restart_at_stop(task, 0);
	}
	if (task->awaited)
		hold(tracer, task, status);
	else
		resume(tracer, task, delivered, is_group_stop);
}

static bool must_wait(const struct tracer *tracer, const struct task *task)
{
	for (const struct task *other = tracer->tasks; other; other = other->hh.next)
		if (other != task && !other->awaited &&
		    (task->awaited == task->tid ? other->process == task->process
						: other->tid == task->awaited) &&
		    !task_has_ended(other->tid))
			return true;
	return false;
}

/* A parent that is killed during a fork never tells of the child. */
static void adopt_if_orphan(struct tracer *tracer, struct task *task)
{
	struct proc_status status = task_status_of(task->tid);
	if (status.process != task->tid || tracer_find_task(tracer, status.parent) ||
	    status.parent == task_status_of(tracer->root).parent)
		return;
	task_start_process(task, space_open(task->tid, NULL), (struct kernel_action){ 0 });
	scan_space(task->process->space, &tracer->shelf, task->tid, false);
}

/* True if it let one go on, which may have been the last that another waits for. */
static bool review_held_task(struct tracer *tracer)
{
	for (struct task *task = tracer->tasks; task && tracer->held_count; task = task->hh.next) {
		if (!task->held_status)
			continue;
		if (!task->process)
			adopt_if_orphan(tracer, task);
		if (!task->process || (task->awaited && must_wait(tracer, task)))
			continue;
		int status = unhold(tracer, task);
		bool is_first_stop = !task->awaited;
		task->awaited = 0;
		resume(tracer, task, 0, is_first_stop && WSTOPSIG(status) != SIGTRAP);
		return true;
	}
	return false;
}

void tracer_handle(struct tracer *tracer, pid_t tid, int status)
{
	if (WIFSTOPPED(status)) {
		struct task *task = find_or_add_task(tracer, tid);
		unhold(tracer, task); /* Another thread's exec has replaced it. */
		task->awaited = 0;
		if (task->process)
			take_stop(tracer, task, status);
		else
			hold(tracer, task, status);
	} else {
		forget_task(tracer, tracer_find_task(tracer, tid));
		tracer->root_has_ended |= tid == tracer->root;
	}
	while (review_held_task(tracer))
		continue;
}
