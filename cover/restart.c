#include "cover/restart.h"

#include "attach/transfer.h"
#include "common/clock.h"

#include <errno.h>
#include <sys/syscall.h>

/* Results that only a tracer sees. With the last, the kernel makes the call again, unless a handler
 * runs: then it is EINTR. */
enum { ERESTARTSYS = 512, ERESTARTNOHAND = 514 };

enum timeout { NO_TIMEOUT, MILLISECONDS, TIMESPEC };

static const struct call {
	long number;
	enum timeout timeout;
	int timeout_argument;
} calls[] = {
#ifdef SYS_epoll_wait
	{ SYS_epoll_wait, MILLISECONDS, 3 },
#endif
	{ SYS_epoll_pwait, MILLISECONDS, 3 },
	{ SYS_epoll_pwait2, TIMESPEC, 3 },
	{ SYS_rt_sigtimedwait, TIMESPEC, 2 },
	{ SYS_semtimedop, TIMESPEC, 3 },
	{ SYS_io_getevents, TIMESPEC, 4 },
	{ .number = SYS_semop },
	{ .number = SYS_io_uring_enter },
	/* These only on a socket that has a timeout. */
	{ .number = SYS_read },
	{ .number = SYS_readv },
	{ .number = SYS_recvfrom },
	{ .number = SYS_recvmsg },
	{ .number = SYS_recvmmsg },
	{ .number = SYS_accept },
	{ .number = SYS_accept4 },
	{ .number = SYS_write },
	{ .number = SYS_writev },
	{ .number = SYS_sendto },
	{ .number = SYS_sendmsg },
};

static const struct call *call_of(thread_registers regs)
{
	for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++)
		if (call->number == (long)CALL_MADE(regs) && runs_native_code(&regs))
			return call;
	return NULL;
}

static bool is_ignored(const struct task *task, int signo)
{

	struct proc_status status = task_status_of(task->tid);
	return signals_without_effect(status.ignored, status.caught) & SIGNAL_BIT(signo);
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
	return 0;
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
	bool has_failed = call_of(regs) && (long)CALL_RESULT(regs) == -EINTR;
	if ((!has_failed && (long)CALL_RESULT(regs) <= 0) || (signo && !is_ignored(task, signo)))
		return;
	task->saved_registers = regs;
	if (!is_again)
		task->deadline_ns = has_failed ? deadline_of(task, regs) : 0;
	if (has_failed)
		begin_again(task);
	else
		begin_rest(task);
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
		if (task->deadline_ns)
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
