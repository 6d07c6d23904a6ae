#include "attach/ptrace_engine.h"

#include "attach/process_facts.h"
#include "common/os/procfs.h"
#include "common/os/ptrace/transfer.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { SYSTEM_CALL_TRAP = SIGTRAP | 0x80, EXEC_TRAP = SIGTRAP | PTRACE_EVENT_EXEC << 8 };

enum phase { REQUESTED, BEFORE_REST, IN_REST };

struct stop {
	int pid, tid, trap_count;
	enum phase phase;
	bool is_reaped;
	/* What the thread is to go on with. The result grows as the rest of a transfer is made. */
	struct user_regs_struct registers;
};

static ARRAY(struct stop) stops;

bool stops_are_allowed(void)
{
	return ptrace(PTRACE_SEIZE, 0, 0, 0) != 0 && errno == ESRCH;
}

static struct stop *find(int tid)
{
	ARRAY_FOREACH(stop, stops)
		if (stop->tid == tid)
			return stop;
	return NULL;
}

static void forget(int tid)
{
	struct stop *stop = find(tid);
	if (stop)
		*stop = stops.items[--stops.count];
}

static bool is_stop(const siginfo_t *event)
{
	return event->si_code == CLD_TRAPPED || event->si_code == CLD_STOPPED;
}

/* Signal context, within seize() alone. */
static void reap_ended(int signo)
{
	(void)signo;
	int saved_errno = errno;
	ARRAY_FOREACH(stop, stops) {
		siginfo_t event = { 0 };
		waitid(P_PID, stop->tid, &event, WEXITED | WNOHANG | WNOWAIT | __WALL);
		if (event.si_pid && !is_stop(&event))
			stop->is_reaped = waitpid(stop->tid, NULL, WNOHANG | __WALL) > 0;
	}
	errno = saved_errno;
}

/* It waits for an exec that is under way, and that waits until we have reaped the other threads. */
static bool seize(int tid)
{
	sigset_t child;
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	bool has_others = stops.count > 1;
	if (has_others) {
		sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = reap_ended }, NULL);
		sigprocmask(SIG_UNBLOCK, &child, NULL);
	}
	bool is_seized =
		ptrace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC) == 0;
	if (is_seized)
		ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	if (has_others)
		sigprocmask(SIG_BLOCK, &child, NULL);
	return is_seized;
}

bool stop_request(int pid, int tid)
{
	/* It is listed first, since it may end while the handler is still listening. */
	ARRAY_PUSH(stops, (struct stop){ .pid = pid, .tid = tid });
	bool is_seized = seize(tid);
	stops.count -= !is_seized;
	for (size_t i = stops.count; i-- > 0;)
		if (stops.items[i].is_reaped)
			forget(stops.items[i].tid);
	return is_seized;
}

bool stop_is_pending(int tid)
{
	return find(tid);
}

bool stops_are_pending(void)
{
	/* A first thread that has ended is not reported until all the others have. */
	ARRAY_FOREACH(stop, stops) {
		struct task task = task_of(stop->pid, stop->tid);
		struct task_status status;
		if (task_read_status(&task, &status) && status.state != 'Z')
			return true;
	}
	return false;
}

/* False if there is nothing left to move. */
static bool begin_rest(struct stop *stop, int signal)
{
	struct system_call call, rest;
	if (!machine_read_call(&stop->registers, &call) ||
	    !transfer_find_rest(stop->tid, &call, &rest))
		return false;
	struct user_regs_struct registers = stop->registers;
	machine_call_again(&registers, &rest);
	stop->phase = BEFORE_REST;
	return machine_set_registers(stop->tid, &registers) &&
	       ptrace(PTRACE_SYSCALL, stop->tid, 0, signal) == 0;
}

/* Adds what a piece has moved. False at an error or the end of the input. */
static bool end_piece(struct stop *stop)
{
	struct user_regs_struct registers;
	struct system_call whole, piece;
	if (!machine_get_registers(stop->tid, &registers))
		return false;
	machine_read_call(&registers, &piece);
	machine_read_call(&stop->registers, &whole);
	machine_set_result(&stop->registers, whole.result + MAX(piece.result, 0));
	return piece.result > 0 || call_was_interrupted(piece.result);
}

/* A traced thread is woken even by the signals that it ignores. */
static bool is_ignored(int tid, int signal)
{
	struct process_facts facts;
	return process_facts_read(tid, &facts) && facts.ignored_signals >> (signal - 1) & 1;
}

static bool undo_interruption(struct stop *stop)
{
	struct system_call call;
	if (!machine_read_call(&stop->registers, &call) ||
	    !call_needs_restart(call.number, call.result))
		return false;
	machine_set_result(&stop->registers, RESTART_UNLESS_HANDLED);
	return true;
}

/* Returns whether the thread is ready for release; otherwise it is running again, or dead. */
static bool advance(struct stop *stop, int status, int signal)
{
	stop->trap_count++;
	if (stop->phase == REQUESTED && !machine_get_registers(stop->tid, &stop->registers))
		return false;
	if (status == SYSTEM_CALL_TRAP && stop->phase == BEFORE_REST) {
		stop->phase = IN_REST;
		ptrace(PTRACE_SYSCALL, stop->tid, 0, 0);
		return false;
	}
	/* A signal with a handler, or a stop by job control, would have cut it short too. */
	bool may_go_on = status == SYSTEM_CALL_TRAP ? end_piece(stop)
			 : signal		    ? is_ignored(stop->tid, signal)
						    : (status & 0xff) == SIGTRAP;
	if (may_go_on && begin_rest(stop, signal))
		return false;
	if (stop->phase != REQUESTED || (may_go_on && undo_interruption(stop)))
		machine_set_registers(stop->tid, &stop->registers);
	return true;
}

bool stops_next(struct stopped_thread *out)
{
	for (;;) {
		/* A signal whose stop has been collected would be lost if we were killed. */
		siginfo_t event = { 0 };
		if (waitid(P_ALL, 0, &event, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0)
			stops.count = 0;
		int tid = event.si_pid, status = event.si_status;
		if (!tid)
			return false;
		if (!is_stop(&event)) {
			waitpid(tid, NULL, WNOHANG | __WALL); /* Only now is its parent told. */
			forget(tid);
			continue;
		}
		/* The kernel refuses all requests until it is collected. */
		if (status == EXEC_TRAP)
			waitpid(tid, NULL, WNOHANG | __WALL);
		struct stop *stop = find(tid);
		*out = (struct stopped_thread){ .tid = tid, .signal = status < NSIG ? status : 0 };
		if (!stop || status == EXEC_TRAP) { /* It may have had another thread's id. */
			stop_release(out);
		} else if (advance(stop, status, out->signal)) {
			struct system_call call;
			out->pid = stop->pid;
			out->trap_count = stop->trap_count;
			machine_take_ptrace_registers(&out->snapshot.registers, &stop->registers);
			if (machine_read_call(&stop->registers, &call))
				out->snapshot.kernel_work = WIRE_SAMPLE_SYSTEM_CALL;
			return true;
		}
	}
}

void stop_release(const struct stopped_thread *thread)
{
	/* One that was killed meanwhile stays ours, and an exec waits until we have reaped it. */
	if (ptrace(PTRACE_DETACH, thread->tid, 0, thread->signal) == 0)
		forget(thread->tid);
	else if (!find(thread->tid))
		ARRAY_PUSH(stops, (struct stop){ .pid = thread->tid, .tid = thread->tid });
}
