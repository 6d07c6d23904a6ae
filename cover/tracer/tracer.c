#include "cover/tracer/restart.h"
#include "cover/tracer/scan.h"
#include "cover/tracer/tracer_parts.h"
#include "cover/tracer/trap_signal.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum { SYSTEM_CALL_STOP = SIGTRAP | 0x80 };

static struct tracee *find_or_add_tracee(struct tracer *tracer, pid_t tid)
{
	struct tracee *tracee = tracer_find_tracee(tracer, tid);
	if (!tracee) {
		tracee = xcalloc(1, sizeof *tracee);
		tracee->tid = tid;
		HASH_ADD_INT(tracer->tracees, tid, tracee);
	}
	return tracee;
}

static void forget_tracee(struct tracer *tracer, struct tracee *tracee)
{
	if (!tracee)
		return;
	tracer->held_count -= tracee->held_status != 0;
	tracee_leave_process(tracee);
	HASH_DEL(tracer->tracees, tracee);
	free(tracee);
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
	tracee_start_process(find_or_add_tracee(tracer, pid), space_open(pid, NULL),
			     (struct kernel_action){ 0 });
	return true;
}

static void hold(struct tracer *tracer, struct tracee *tracee, int status)
{
	tracee->held_status = status;
	tracer->held_count++;
}

static int unhold(struct tracer *tracer, struct tracee *tracee)
{
	int status = tracee->held_status;
	tracer->held_count -= status != 0;
	tracee->held_status = 0;
	return status;
}

/* The tracee may be freed. */
static void resume(struct tracer *tracer, struct tracee *tracee, int signo, bool is_group_stop)
{
	struct space *space = tracee->process->space;
	space->stopped_tid = tracee->tid;
	if (space->is_released && space->write_error)
		space_release(space);
	if (space->is_released && restart_end_pending_call(tracee) &&
	    !trap_signal_is_pending(tracee)) {
		/* If that fails it has been killed, and its end is still to be reported. */
		if (ptrace(PTRACE_DETACH, tracee->tid, 0, signo) == 0)
			forget_tracee(tracer, tracee);
		return;
	}
	ptrace(is_group_stop	      ? PTRACE_LISTEN
	       : tracee->pending_call ? PTRACE_SYSCALL
				      : PTRACE_CONT,
	       tracee->tid, 0, signo);
}

static pid_t event_tid(const struct tracee *tracee)
{
	unsigned long tid = 0;
	ptrace(PTRACE_GETEVENTMSG, tracee->tid, 0, &tid);
	return (pid_t)tid;
}

static void take_clone(struct tracer *tracer, struct tracee *parent)
{
	pid_t tid = event_tid(parent);
	/* The child may have been killed, and reaped, before its parent got to tell of it. */
	if (!tid ||
	    waitid(P_PID, tid, &(siginfo_t){ 0 }, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
		return;
	struct tracee *child = find_or_add_tracee(tracer, tid);
	if (!child->process)
		tracer_take_child(parent, child);
}

/* Returns the signal to deliver. */
static int take_signal(struct tracer *tracer, struct tracee *tracee, int signo)
{
	if (signo == SYSTEM_CALL_STOP) {
		if (tracee->pending_call == PENDING_CALL_ACTION_ENTRY ||
		    tracee->pending_call == PENDING_CALL_ACTION_EXIT)
			trap_signal_continue_pending_call(tracee);
		else if (tracee->pending_call)
			restart_continue_pending_call(tracee);
		return 0;
	}
	if (signo == TRAP_SIGNAL && tracer_take_trap(tracer, tracee))
		return 0;
	if (signo == TRAP_SIGNAL)
		trap_signal_note_delivery(tracee);
	restart_at_stop(tracee, signo);
	return signo;
}

static void take_stop(struct tracer *tracer, struct tracee *tracee, int status)
{
	int event = status >> 16, signo = WSTOPSIG(status), delivered = 0;
	bool is_group_stop = event == PTRACE_EVENT_STOP && signo != SIGTRAP;
	tracee->process->space->stopped_tid = tracee->tid;
	if (!event) {
		delivered = take_signal(tracer, tracee, signo);
	} else if (event == PTRACE_EVENT_EXEC) {
		pid_t former = event_tid(tracee); /* Any thread that execs becomes the leader. */
		if (former != tracee->tid)
			forget_tracee(tracer, tracer_find_tracee(tracer, former));
		tracer_take_exec(tracer, tracee);
	} else if (event != PTRACE_EVENT_STOP) {
		take_clone(tracer, tracee);
	} else if (!is_group_stop) {
		restart_at_stop(tracee, 0);
	}
	if (tracee->awaited)
		hold(tracer, tracee, status);
	else
		resume(tracer, tracee, delivered, is_group_stop);
}

static bool must_wait(const struct tracer *tracer, const struct tracee *tracee)
{
	for (const struct tracee *other = tracer->tracees; other; other = other->hh.next)
		if (other != tracee && !other->awaited &&
		    (tracee->awaited == tracee->tid ? other->process == tracee->process
						    : other->tid == tracee->awaited) &&
		    !tracee_has_ended(other->tid))
			return true;
	return false;
}

/* A parent that is killed during a fork never tells of the child. */
static void adopt_if_orphan(struct tracer *tracer, struct tracee *tracee)
{
	struct proc_status status = tracee_status(tracee->tid);
	if (status.process != tracee->tid || tracer_find_tracee(tracer, status.parent) ||
	    status.parent == tracee_status(tracer->root).parent)
		return;
	tracee_start_process(tracee, space_open(tracee->tid, NULL), (struct kernel_action){ 0 });
	scan_space(tracee->process->space, &tracer->shelf, tracee->tid, false);
}

/* True if it let one go on, which may have been the last that another waits for. */
static bool review_held_tracee(struct tracer *tracer)
{
	for (struct tracee *tracee = tracer->tracees; tracee && tracer->held_count;
	     tracee = tracee->hh.next) {
		if (!tracee->held_status)
			continue;
		if (!tracee->process)
			adopt_if_orphan(tracer, tracee);
		if (!tracee->process || (tracee->awaited && must_wait(tracer, tracee)))
			continue;
		int status = unhold(tracer, tracee);
		bool is_first_stop = !tracee->awaited;
		tracee->awaited = 0;
		resume(tracer, tracee, 0, is_first_stop && WSTOPSIG(status) != SIGTRAP);
		return true;
	}
	return false;
}

void tracer_handle(struct tracer *tracer, pid_t tid, int status)
{
	if (WIFSTOPPED(status)) {
		struct tracee *tracee = find_or_add_tracee(tracer, tid);
		unhold(tracer, tracee); /* Another thread's exec has replaced it. */
		tracee->awaited = 0;
		if (tracee->process)
			take_stop(tracer, tracee, status);
		else
			hold(tracer, tracee, status);
	} else {
		forget_tracee(tracer, tracer_find_tracee(tracer, tid));
		tracer->root_has_ended |= tid == tracer->root;
	}
	while (review_held_tracee(tracer))
		continue;
}
