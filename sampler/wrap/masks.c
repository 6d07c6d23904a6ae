/* The program sets and sees its own signal masks, and never meets a tick among its signals. */
#include "common/clock.h"
#include "sampler/engine/engine.h"
#include "sampler/process.h"
#include "sampler/signal/action.h"
#include "sampler/signal/mask.h"
#include "sampler/wrap/wrap.h"

/* Returns 0 or an errno. Only the first word of each set is used. */
typedef int mask_setter(int how, const sigset_t *set, sigset_t *before);

static signal_bits apply(int how, signal_bits mask, signal_bits set)
{
	return (how == SIG_BLOCK     ? mask | set
		: how == SIG_UNBLOCK ? mask & ~set
				     : set) &
	       ~NEVER_BLOCKED;
}

static int change_mask(int how, const sigset_t *set, sigset_t *before, mask_setter *real)
{
	struct virtual_mask was = virtual_mask;
	signal_bits wanted = set ? set->__val[0] : 0;
	bool names_tick = wanted & TICK_BIT;
	bool changes = set && (how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK) &&
		       (names_tick || was.blocked) && current_thread && in_own_process();
	bool decides = changes && (names_tick || how == SIG_SETMASK),
	     blocks = names_tick && how != SIG_UNBLOCK;

	/* A pending signal arrives during the call, and must meet the new virtual mask. */
	if (decides)
		virtual_mask = (struct virtual_mask){ blocks, 0 };
	sigset_t given = { { changes && blocks && !mask_is_yielding() ? wanted & ~TICK_BIT
								      : wanted } },
		 found = { { 0 } };
	int error = real(how, set ? &given : NULL, &found);
	if (error) {
		virtual_mask = was;
		return error;
	}

	bool virtual_set = is_virtually_blocked(was, found.__val[0]);
	if (changes)
		virtual_mask =
			(struct virtual_mask){ decides ? blocks : virtual_set,
					       apply(how, found.__val[0], wanted) & ~TICK_BIT };
	if (decides && blocks && !virtual_set)
		mask_resign_as_taker();
	else if (decides && !blocks && virtual_set)
		mask_set_taker(kernel_tid());
	if (before)
		before->__val[0] = found.__val[0] | (virtual_set ? TICK_BIT : 0);
	if (mask_is_yielding() && in_own_process())
		mask_apply();
	return 0;
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *before)
{
	mask_setter *real = REAL(pthread_sigmask);
	return process.sampling ? change_mask(how, set, before, real) : real(how, set, before);
}

static int call_sigprocmask(int how, const sigset_t *set, sigset_t *before)
{
	return libc.sigprocmask(how, set, before) == 0 ? 0 : errno;
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *before)
{
	if (!process.sampling)
		return REAL(sigprocmask)(how, set, before);
	return (int)with_errno(-change_mask(how, set, before, call_sigprocmask));
}

static int call_kernel(int how, const sigset_t *set, sigset_t *before)
{
	return (int)-raw_system_call(
		SYS_rt_sigprocmask,
		(const long[6]){ how, (long)set, (long)before, sizeof(signal_bits) });
}

long raw_sigprocmask(const long arguments[6])
{
	long set = arguments[1], before = arguments[2];
	/* Some programs pass bad addresses on purpose, to learn whether they are mapped. */
	if (!process.sampling || arguments[3] != sizeof(signal_bits) ||
	    (set && !page_is_readable(set)) || (before && !page_is_readable(before)))
		return raw_system_call(SYS_rt_sigprocmask, arguments);
	return -change_mask((int)arguments[0], (const sigset_t *)set, (sigset_t *)before,
			    call_kernel);
}

/* Calls that wait under a mask of their own. */

static struct virtual_mask begin_wait(const sigset_t *mask)
{
	struct virtual_mask was = virtual_mask;
	if (was.blocked && mask && !(mask->__val[0] & TICK_BIT))
		virtual_mask.blocked = false;
	return was;
}

static int end_wait(struct virtual_mask was, int result)
{
	virtual_mask = was;
	mask_apply();
	return result;
}

EXPORT int sigsuspend(const sigset_t *mask)
{
	struct virtual_mask was = begin_wait(mask);
	return end_wait(was, REAL(sigsuspend)(mask));
}

ALIAS_OF(sigsuspend) int __sigsuspend(const sigset_t *) __nonnull((1));

EXPORT int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
		 const sigset_t *mask)
{
	struct virtual_mask was = begin_wait(mask);
	return end_wait(was, REAL(ppoll)(fds, count, timeout, mask));
}

EXPORT int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
		       const sigset_t *mask, size_t size)
{
	struct virtual_mask was = begin_wait(mask);
	return end_wait(was, REAL(__ppoll_chk)(fds, count, timeout, mask, size));
}

EXPORT int pselect(int count, fd_set *readable, fd_set *writable, fd_set *urgent,
		   const struct timespec *timeout, const sigset_t *mask)
{
	struct virtual_mask was = begin_wait(mask);
	return end_wait(was, REAL(pselect)(count, readable, writable, urgent, timeout, mask));
}

EXPORT int epoll_pwait(int epoll, struct epoll_event *events, int capacity, int timeout,
		       const sigset_t *mask)
{
	struct virtual_mask was = begin_wait(mask);
	return end_wait(was, REAL(epoll_pwait)(epoll, events, capacity, timeout, mask));
}

EXPORT int epoll_pwait2(int epoll, struct epoll_event *events, int capacity,
			const struct timespec *timeout, const sigset_t *mask)
{
	if (!REAL(epoll_pwait2)) {
		errno = ENOSYS;
		return -1;
	}
	struct virtual_mask was = begin_wait(mask);
	return end_wait(was, libc.epoll_pwait2(epoll, events, capacity, timeout, mask));
}

/* Calls that take signals or list them. A tick is there only while SIGPROF is really blocked. */

/* A thread that has SIGPROF only virtually blocked can take the signal that woke this one. That
 * shows as an interruption which no handler accounts for. */
static bool was_woken_for_nothing(const sigset_t *set)
{
	return errno == EINTR &&
	       !action_handles_any(~(kernel_mask(SIG_BLOCK, 0) | set->__val[0] | NEVER_BLOCKED));
}

EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
	if (!process.sampling || !(set->__val[0] & TICK_BIT))
		return REAL(sigtimedwait)(set, info, timeout);
	int saved_errno = errno;
	int64_t began_ns = timeout ? kernel_clock_ns(CLOCK_MONOTONIC) : 0;
	siginfo_t taken;
	struct timespec left;
	mask_set_taker(kernel_tid());
	int signo = libc.sigtimedwait(set, &taken, timeout);
	while (signo < 0 ? was_woken_for_nothing(set) : signo == SIGPROF && engine_sent(&taken)) {
		if (timeout)
			left = timespec_from_ns(
				MAX(0, timespec_ns(*timeout) -
					       (kernel_clock_ns(CLOCK_MONOTONIC) - began_ns)));
		signo = libc.sigtimedwait(set, &taken, timeout ? &left : NULL);
	}
	if (signo > 0)
		errno = saved_errno;
	if (signo == SIGPROF)
		mask_unwrap(&taken);
	if (signo > 0 && info)
		*info = taken;
	mask_apply();
	return signo;
}

EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
	return sigtimedwait(set, info, NULL);
}

EXPORT int sigwait(const sigset_t *set, int *signo)
{
	int taken;
	do
		taken = sigtimedwait(set, NULL, NULL);
	while (taken < 0 && errno == EINTR);
	if (taken < 0)
		return errno;
	*signo = taken;
	return 0;
}

EXPORT int sigpending(sigset_t *set)
{
	int result = REAL(sigpending)(set);
	if (result != 0 || !process.sampling || !(set->__val[0] & TICK_BIT))
		return result;
	mask_discard_tick();
	return libc.sigpending(set);
}
