#include "cover/tracer/restart.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/ptrace/transfer.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* Results that only a tracer sees. With the last, the kernel makes the call again, unless a handler
 * runs: then it is EINTR. */
enum { ERESTARTSYS = 512, ERESTARTNOHAND = 514 };

enum timeout { NO_TIMEOUT, MILLISECONDS, TIMESPEC };

/* Those whose timeout must be shortened. Others fail with EINTR on a socket that has one. */
static const struct call {
	long number;
	enum timeout timeout;
	int timeout_argument;
} calls[] = {
#ifdef SYS_epoll_wait
	{ SYS_epoll_wait, MILLISECONDS, 3 },
#endif
	{ SYS_epoll_pwait, MILLISECONDS, 3 }, { SYS_epoll_pwait2, TIMESPEC, 3 },
	{ SYS_rt_sigtimedwait, TIMESPEC, 2 }, { SYS_semtimedop, TIMESPEC, 3 },
	{ SYS_io_getevents, TIMESPEC, 4 },    { SYS_io_pgetevents, TIMESPEC, 4 },
};

static const struct call *call_of(thread_registers regs)
{
	static const struct call other = { .timeout = NO_TIMEOUT };
	for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++)
		if (call->number == (long)CALL_MADE(regs))
			return call;
	return &other;
}

static bool is_ignored(const struct task *task, int signo)
{
	struct proc_status status = task_status_of(task->tid);
	return signals_without_effect(status.ignored, status.caught) & SIGNAL_BIT(signo);
}

static int copy_descriptor(const struct task *task, thread_registers regs)
{
	AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, task->process->pid, 0);
	return (int)syscall(SYS_pidfd_getfd, process, (int)CALL_ARGUMENT(regs, 0), 0);
}

/* Of the socket that is the call's first argument; 0 if there is none. */
static int64_t socket_timeout_ns(const struct task *task, thread_registers regs)
{
	static const long sending[] = { SYS_connect, SYS_write,	   SYS_writev,	SYS_sendto,
					SYS_sendmsg, SYS_sendmmsg, SYS_sendfile };
	int option = SO_RCVTIMEO;
	for (size_t i = 0; i < COUNT_OF(sending); i++)
		option = sending[i] == (long)CALL_MADE(regs) ? SO_SNDTIMEO : option;
	AUTO_CLOSE int fd = copy_descriptor(task, regs);
	struct timeval span = { 0, 0 };
	getsockopt(fd, SOL_SOCKET, option, &span, &(socklen_t){ sizeof span });
	return MIN(span.tv_sec, INT32_MAX) * SECOND_NS + span.tv_usec * MICROSECOND_NS;
}

/* What a call on a socket gives when its time is up. */
static long timeout_result(const struct task *task, thread_registers regs)
{
	int domain = AF_UNIX;
	AUTO_CLOSE int fd = copy_descriptor(task, regs);
	getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){ sizeof domain });
	return CALL_MADE(regs) == SYS_connect && domain != AF_UNIX ? -EINPROGRESS : -EAGAIN;
}

/* When the call began is not known, so the time counts from its first interruption. */
static int64_t deadline_of(const struct task *task, thread_registers regs)
{
	const struct call *call = call_of(regs);
	uint64_t argument = CALL_ARGUMENT(regs, call->timeout_argument);
	struct timespec span;
	if (call->timeout == MILLISECONDS && (int)argument >= 0)
		return clock_ns(CLOCK_MONOTONIC) + (int)argument * MILLISECOND_NS;
	if (call->timeout == TIMESPEC && argument &&
	    space_read(task->process->space, argument, &span, sizeof span) &&
	    span.tv_sec < INT32_MAX)
		return clock_ns(CLOCK_MONOTONIC) + timespec_ns(span);
	int64_t timeout_ns = call->timeout == NO_TIMEOUT ? socket_timeout_ns(task, regs) : 0;
	return timeout_ns ? clock_ns(CLOCK_MONOTONIC) + timeout_ns : 0;
}

static void cancel(struct task *task)
{
	task_set_registers(task, &task->saved_registers);
	task->errand = ERRAND_NONE;
}

/* Only a transfer has a positive result while it is unfinished. */
static long moved_so_far(const struct task *task)
{
	return MAX((long)CALL_RESULT(task->saved_registers), 0);
}

/* Sends the thread back to move what its saved call has left. False if that is nothing. */
static bool begin_rest(struct task *task)
{
	thread_registers regs = task->saved_registers;
	struct system_call call, rest;
	if (!runs_native_code(&regs) || !machine_read_call(&regs, &call) ||
	    !transfer_find_rest(task->tid, &call, &rest))
		return false;
	machine_call_again(&regs, &rest);
	task_set_registers(task, &regs);
	task->errand = ERRAND_RESTART_ENTRY;
	return true;
}

static void begin_again(struct task *task)
{
	thread_registers regs = task->saved_registers;
	CALL_RESULT(regs) = -ERESTARTNOHAND;
	task_set_registers(task, &regs);
	task->errand = ERRAND_RESTART_ENTRY;
}

void restart_at_stop(struct task *task, int signo)
{
	if (task->errand == ERRAND_RESTART_ENTRY) {
		if (signo && !is_ignored(task, signo))
			cancel(task);
		return;
	}
	bool is_again = task->errand == ERRAND_RESTART_INTERRUPTED;
	if (task->errand != ERRAND_NONE && !is_again)
		return;
	task->errand = ERRAND_NONE;
	thread_registers regs;
	if (!task_get_registers(task, &regs) || (long)CALL_MADE(regs) < 0)
		return;
	/* `close` has done its work by then. */
	bool has_failed = (long)CALL_RESULT(regs) == -EINTR && runs_native_code(&regs) &&
			  CALL_MADE(regs) != SYS_close;
	if ((!has_failed && (long)CALL_RESULT(regs) <= 0) || (signo && !is_ignored(task, signo)))
		return;
	task->saved_registers = regs;
	if (!is_again)
		task->deadline_ns = has_failed ? deadline_of(task, regs) : 0;
	/* A socket's timeout cannot be shortened for one call, so it is ended from here. */
	if (has_failed && call_of(regs)->timeout == NO_TIMEOUT && task->deadline_ns &&
	    clock_ns(CLOCK_MONOTONIC) >= task->deadline_ns) {
		CALL_RESULT(regs) = timeout_result(task, regs);
		task_set_registers(task, &regs);
	} else if (has_failed) {
		begin_again(task);
	} else {
		begin_rest(task);
	}
}

static void shorten_timeout(const struct task *task, thread_registers regs)
{
	const struct call *call = call_of(task->saved_registers);
	int64_t left_ns = MAX(task->deadline_ns - clock_ns(CLOCK_MONOTONIC), 0);
	struct timespec span = timespec_from_ns(left_ns);
	if (call->timeout == MILLISECONDS)
		CALL_ARGUMENT(regs, call->timeout_argument) =
			(left_ns + MILLISECOND_NS - 1) / MILLISECOND_NS;
	else if (space_write(task->process->space, scratch_address(&regs), &span, sizeof span))
		CALL_ARGUMENT(regs, call->timeout_argument) = scratch_address(&regs);
	task_set_registers(task, &regs);
}

/* The program gets its own arguments back, and the result of all the parts. */
static void end_part(struct task *task, long result)
{
	/* A second connect that runs out of time says that the first is still under way. */
	if (CALL_MADE(task->saved_registers) == SYS_connect && result == -EALREADY)
		result = -EINPROGRESS;
	long moved = moved_so_far(task);
	bool was_interrupted =
		result == -EINTR || (result <= -ERESTARTSYS && result >= -ERESTARTNOHAND);
	CALL_RESULT(task->saved_registers) = moved ? moved + MAX(result, 0) : result;
	if (moved && (result > 0 || was_interrupted) && begin_rest(task))
		return;
	task_set_registers(task, &task->saved_registers);
	if (moved)
		task->errand = ERRAND_RESTART_OVER;
	else
		task->errand = result == -EINTR ? ERRAND_RESTART_INTERRUPTED : ERRAND_NONE;
}

static bool has_returned(const struct task *task)
{
	return task->errand == ERRAND_RESTART_INTERRUPTED || task->errand == ERRAND_RESTART_OVER;
}

void restart_continue_errand(struct task *task)
{
	thread_registers regs;
	if (has_returned(task) || !task_get_registers(task, &regs)) {
		task->errand = ERRAND_NONE;
	} else if (task->errand == ERRAND_RESTART_ENTRY) {
		if (task->deadline_ns && call_of(task->saved_registers)->timeout != NO_TIMEOUT)
			shorten_timeout(task, regs);
		task->errand = ERRAND_RESTART_EXIT;
	} else {
		end_part(task, (long)CALL_RESULT(regs));
	}
}

bool restart_end_errand(struct task *task)
{
	/* The kernel can make a call again by itself, but not go on with half of one. */
	if (task->errand == ERRAND_RESTART_ENTRY && moved_so_far(task))
		cancel(task);
	if (task->errand == ERRAND_RESTART_ENTRY || has_returned(task))
		task->errand = ERRAND_NONE;
	return task->errand == ERRAND_NONE;
}
