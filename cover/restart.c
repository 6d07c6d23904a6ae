#include "cover/restart.h"

#include "common/clock.h"

#include <errno.h>
#include <sys/syscall.h>

/* With this result the kernel makes the call again, unless a handler runs: then it is EINTR. */
enum { ERESTARTNOHAND = 514 };

enum timeout { NO_TIMEOUT, MILLISECONDS, TIMESPEC };

static const struct call {
	long number;
	enum timeout timeout;
	int timeout_argument;
} calls[] = {
	{ SYS_epoll_wait, MILLISECONDS, 3 },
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

static const struct call *call_of(registers regs)
{
	for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++)
		if (call->number == (long)CALL_MADE(regs) && runs_native_code(&regs))
			return call;
	return NULL;
}

/* How much a call that should move a whole buffer has moved, if that is only a part. */
static uint64_t part_moved(registers regs)
{
	long number = (long)CALL_MADE(regs), result = (long)CALL_RESULT(regs);
	bool moves_all = number == SYS_write || number == SYS_sendto;
	return moves_all && result > 0 && (uint64_t)result < CALL_ARGUMENT(regs, 2) ? result : 0;
}

static bool was_cut_short(registers regs)
{
	return call_of(regs) && ((long)CALL_RESULT(regs) == -EINTR || part_moved(regs));
}

static bool is_ignored(const struct task *task, int signo)
{
	uint64_t by_default = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGURG) |
			      SIGNAL_BIT(SIGCONT);
	struct task_status status = task_status_of(task->tid);
	return (status.ignored | (by_default & ~status.caught)) & SIGNAL_BIT(signo);
}

/* When the call began is not known, so the time counts from its first interruption. */
static int64_t deadline_of(const struct task *task, registers regs)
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
	registers regs;
	if (!task_get_registers(task, &regs) || !was_cut_short(regs) ||
	    (signo && !is_ignored(task, signo)))
		return;
	if (!is_again)
		task->deadline_ns = deadline_of(task, regs);
	task->saved_registers = regs;
	CALL_RESULT(regs) = -ERESTARTNOHAND;
	task_set_registers(task, &regs);
	task->errand = ERRAND_RESTART_ENTRY;
}

static void ask_for_the_rest(const struct task *task, registers *regs)
{
	const struct call *call = call_of(task->saved_registers);
	uint64_t moved = part_moved(task->saved_registers);
	CALL_ARGUMENT(*regs, 1) += moved;
	CALL_ARGUMENT(*regs, 2) -= moved;
	if (!task->deadline_ns)
		return;
	int64_t left_ns = MAX(task->deadline_ns - clock_ns(CLOCK_MONOTONIC), 0);
	struct timespec span = timespec_from_ns(left_ns);
	if (call->timeout == MILLISECONDS)
		CALL_ARGUMENT(*regs, call->timeout_argument) =
			(left_ns + MILLISECOND_NS - 1) / MILLISECOND_NS;
	else if (space_write(task->process->space, scratch_address(regs), &span, sizeof span))
		CALL_ARGUMENT(*regs, call->timeout_argument) = scratch_address(regs);
}

/* The program gets its own arguments back, and the result of both parts. */
static registers as_one_call(const struct task *task, long result)
{
	registers regs = task->saved_registers;
	uint64_t moved = part_moved(regs);
	CALL_RESULT(regs) = moved ? moved + MAX(result, 0) : (uint64_t)result;
	return regs;
}

void restart_continue_errand(struct task *task)
{
	registers regs;
	if (task->errand == ERRAND_RESTART_INTERRUPTED || !task_get_registers(task, &regs)) {
		task->errand = ERRAND_NONE;
		return;
	}
	if (task->errand == ERRAND_RESTART_ENTRY) {
		ask_for_the_rest(task, &regs);
		task->errand = ERRAND_RESTART_EXIT;
	} else {
		regs = as_one_call(task, (long)CALL_RESULT(regs));
		task->errand = (long)CALL_RESULT(regs) == -EINTR ? ERRAND_RESTART_INTERRUPTED
								 : ERRAND_NONE;
	}
	task_set_registers(task, &regs);
}

bool restart_end_errand(struct task *task)
{
	/* The kernel can make a call again by itself, but not go on with half of one. */
	if (task->errand == ERRAND_RESTART_ENTRY && !part_moved(task->saved_registers))
		task->errand = ERRAND_NONE;
	if (task->errand == ERRAND_RESTART_INTERRUPTED)
		task->errand = ERRAND_NONE;
	if (task->errand == ERRAND_RESTART_ENTRY)
		cancel(task);
	return task->errand == ERRAND_NONE;
}
