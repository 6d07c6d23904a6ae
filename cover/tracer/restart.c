#include "cover/tracer/restart.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/ptrace/transfer.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>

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

static bool is_ignored(const struct tracee *tracee, int signo)
{
	struct proc_status status = tracee_status(tracee->tid);
	return signals_without_effect(status.ignored, status.caught) & SIGNAL_BIT(signo);
}

static int copy_descriptor(const struct tracee *tracee, thread_registers regs)
{
	AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, tracee->process->pid, 0);
	return (int)syscall(SYS_pidfd_getfd, process, (int)CALL_ARGUMENT(regs, 0), 0);
}

/* Of the socket that is the call's first argument; 0 if there is none. */
static int64_t socket_timeout_ns(const struct tracee *tracee, thread_registers regs)
{
	static const long sending[] = { SYS_connect, SYS_write,	   SYS_writev,	SYS_sendto,
					SYS_sendmsg, SYS_sendmmsg, SYS_sendfile };
	int option = SO_RCVTIMEO;
	for (size_t i = 0; i < COUNT_OF(sending); i++)
		option = sending[i] == (long)CALL_MADE(regs) ? SO_SNDTIMEO : option;
	AUTO_CLOSE int fd = copy_descriptor(tracee, regs);
	struct timeval span = { 0, 0 };
	getsockopt(fd, SOL_SOCKET, option, &span, &(socklen_t){ sizeof span });
	return MIN(span.tv_sec, INT32_MAX) * SECOND_NS + span.tv_usec * MICROSECOND_NS;
}

/* What a call on a socket gives when its time is up. */
static long timeout_result(const struct tracee *tracee, thread_registers regs)
{
	int domain = AF_UNIX;
	AUTO_CLOSE int fd = copy_descriptor(tracee, regs);
	getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){ sizeof domain });
	return CALL_MADE(regs) == SYS_connect && domain != AF_UNIX ? -EINPROGRESS : -EAGAIN;
}

/* When the call began is not known, so the time counts from its first interruption. */
static int64_t deadline_of(const struct tracee *tracee, thread_registers regs)
{
	const struct call *call = call_of(regs);
	uint64_t argument = CALL_ARGUMENT(regs, call->timeout_argument);
	struct timespec span;
	if (call->timeout == MILLISECONDS && (int)argument >= 0)
		return clock_ns(CLOCK_MONOTONIC) + (int)argument * MILLISECOND_NS;
	if (call->timeout == TIMESPEC && argument &&
	    space_read(tracee->process->space, argument, &span, sizeof span) &&
	    span.tv_sec < INT32_MAX)
		return clock_ns(CLOCK_MONOTONIC) + timespec_ns(span);
	int64_t timeout_ns = call->timeout == NO_TIMEOUT ? socket_timeout_ns(tracee, regs) : 0;
	return timeout_ns ? clock_ns(CLOCK_MONOTONIC) + timeout_ns : 0;
}

static void cancel(struct tracee *tracee)
{
	tracee_set_registers(tracee, &tracee->saved_registers);
	tracee->pending_call = PENDING_CALL_NONE;
}

/* Only a transfer has a positive result while it is unfinished. */
static long moved_so_far(const struct tracee *tracee)
{
	return MAX((long)CALL_RESULT(tracee->saved_registers), 0);
}

/* Sends the thread back to move what its saved call has left. False if that is nothing. */
static bool begin_rest(struct tracee *tracee)
{
	thread_registers regs = tracee->saved_registers;
	struct system_call call, rest;
	if (!runs_native_code(&regs) || !machine_read_call(&regs, &call) ||
	    !transfer_find_rest(tracee->tid, &call, &rest))
		return false;
	machine_call_again(&regs, &rest);
	tracee_set_registers(tracee, &regs);
	tracee->pending_call = PENDING_CALL_RESTART_ENTRY;
	return true;
}

static void begin_again(struct tracee *tracee)
{
	thread_registers regs = tracee->saved_registers;
	CALL_RESULT(regs) = RESTART_UNLESS_HANDLED;
	tracee_set_registers(tracee, &regs);
	tracee->pending_call = PENDING_CALL_RESTART_ENTRY;
}

void restart_at_stop(struct tracee *tracee, int signo)
{
	if (tracee->pending_call == PENDING_CALL_RESTART_ENTRY) {
		if (signo && !is_ignored(tracee, signo))
			cancel(tracee);
		return;
	}
	bool is_again = tracee->pending_call == PENDING_CALL_RESTART_INTERRUPTED;
	if (tracee->pending_call != PENDING_CALL_NONE && !is_again)
		return;
	tracee->pending_call = PENDING_CALL_NONE;
	thread_registers regs;
	if (!tracee_get_registers(tracee, &regs) || (long)CALL_MADE(regs) < 0)
		return;
	bool has_failed = runs_native_code(&regs) &&
			  call_needs_restart((long)CALL_MADE(regs), (long)CALL_RESULT(regs));
	if ((!has_failed && (long)CALL_RESULT(regs) <= 0) || (signo && !is_ignored(tracee, signo)))
		return;
	tracee->saved_registers = regs;
	if (!is_again)
		tracee->deadline_ns = has_failed ? deadline_of(tracee, regs) : 0;
	/* A socket's timeout cannot be shortened for one call, so it is ended from here. */
	if (has_failed && call_of(regs)->timeout == NO_TIMEOUT && tracee->deadline_ns &&
	    clock_ns(CLOCK_MONOTONIC) >= tracee->deadline_ns) {
		CALL_RESULT(regs) = timeout_result(tracee, regs);
		tracee_set_registers(tracee, &regs);
	} else if (has_failed) {
		begin_again(tracee);
	} else {
		begin_rest(tracee);
	}
}

static void shorten_timeout(const struct tracee *tracee, thread_registers regs)
{
	const struct call *call = call_of(tracee->saved_registers);
	int64_t left_ns = MAX(tracee->deadline_ns - clock_ns(CLOCK_MONOTONIC), 0);
	struct timespec span = timespec_from_ns(left_ns);
	if (call->timeout == MILLISECONDS)
		CALL_ARGUMENT(regs, call->timeout_argument) =
			(left_ns + MILLISECOND_NS - 1) / MILLISECOND_NS;
	else if (space_write(tracee->process->space, scratch_address(&regs), &span, sizeof span))
		CALL_ARGUMENT(regs, call->timeout_argument) = scratch_address(&regs);
	tracee_set_registers(tracee, &regs);
}

/* The program gets its own arguments back, and the result of all the parts. */
static void end_part(struct tracee *tracee, long result)
{
	/* A second connect that runs out of time says that the first is still under way. */
	if (CALL_MADE(tracee->saved_registers) == SYS_connect && result == -EALREADY)
		result = -EINPROGRESS;
	long moved = moved_so_far(tracee);
	CALL_RESULT(tracee->saved_registers) = moved ? moved + MAX(result, 0) : result;
	if (moved && (result > 0 || call_was_interrupted(result)) && begin_rest(tracee))
		return;
	tracee_set_registers(tracee, &tracee->saved_registers);
	if (moved)
		tracee->pending_call = PENDING_CALL_RESTART_OVER;
	else
		tracee->pending_call =
			result == -EINTR ? PENDING_CALL_RESTART_INTERRUPTED : PENDING_CALL_NONE;
}

static bool has_returned(const struct tracee *tracee)
{
	return tracee->pending_call == PENDING_CALL_RESTART_INTERRUPTED ||
	       tracee->pending_call == PENDING_CALL_RESTART_OVER;
}

void restart_continue_pending_call(struct tracee *tracee)
{
	thread_registers regs;
	if (has_returned(tracee) || !tracee_get_registers(tracee, &regs)) {
		tracee->pending_call = PENDING_CALL_NONE;
	} else if (tracee->pending_call == PENDING_CALL_RESTART_ENTRY) {
		if (tracee->deadline_ns && call_of(tracee->saved_registers)->timeout != NO_TIMEOUT)
			shorten_timeout(tracee, regs);
		tracee->pending_call = PENDING_CALL_RESTART_EXIT;
	} else {
		end_part(tracee, (long)CALL_RESULT(regs));
	}
}

bool restart_end_pending_call(struct tracee *tracee)
{
	/* The kernel can make a call again by itself, but not go on with half of one. */
	if (tracee->pending_call == PENDING_CALL_RESTART_ENTRY && moved_so_far(tracee))
		cancel(tracee);
	if (tracee->pending_call == PENDING_CALL_RESTART_ENTRY || has_returned(tracee))
		tracee->pending_call = PENDING_CALL_NONE;
	return tracee->pending_call == PENDING_CALL_NONE;
}
