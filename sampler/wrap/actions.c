/* The program sets and sees its own signal handlers. */
#include "sampler/process.h"
#include "sampler/signal/action.h"
#include "sampler/signal/mask.h"
#include "sampler/wrap/wrap.h"

static bool is_watched(int signo)
{
	return process.sampling && signo > 0 && signo < NSIG;
}

static struct kernel_action from_libc(const struct sigaction *action)
{
	return (struct kernel_action){ action->sa_sigaction, (unsigned)action->sa_flags,
				       action->sa_restorer, action->sa_mask.__val[0] };
}

static void to_libc(const struct kernel_action *action, struct sigaction *out)
{
	out->sa_sigaction = action->handler;
	out->sa_flags = (int)action->flags;
	out->sa_restorer = action->restorer;
	out->sa_mask.__val[0] = action->mask;
}

long raw_sigaction(const long arguments[6])
{
	int signo = (int)arguments[0];
	struct kernel_action action, *before = (void *)arguments[2];
	if (!is_watched(signo) || arguments[3] != sizeof(signal_bits))
		return raw_system_call(SYS_rt_sigaction, arguments);
	struct kernel_action remembered = action_remembered(signo);
	long wanted = arguments[1];
	if (wanted && page_is_readable(wanted) && in_own_process()) {
		action = *(const struct kernel_action *)wanted;
		action_intercept(signo, &action);
		wanted = (long)&action;
	}
	long result = raw_system_call(SYS_rt_sigaction,
				      (const long[6]){ signo, wanted, (long)before, arguments[3] });
	if (result == 0 && before)
		action_disguise(signo, before, &remembered);
	return result;
}

/* Straight to the kernel: a sanitizer behind us would put its own handler around the tick's. */
static int set_tick_action(const struct sigaction *action, struct sigaction *before)
{
	struct kernel_action wanted = { 0 }, was = { 0 };
	if (action)
		wanted = from_libc(action);
	long result = raw_sigaction((const long[6]){ SIGPROF, action ? (long)&wanted : 0,
						     (long)&was, sizeof(signal_bits) });
	if (action && !virtual_mask.blocked)
		mask_set_taker(kernel_tid());
	if (result == 0 && before) {
		sigemptyset(&before->sa_mask);
		to_libc(&was, before);
	}
	return (int)with_errno(result);
}

EXPORT int sigaction(int signo, const struct sigaction *action, struct sigaction *before)
{
	if (!is_watched(signo))
		return REAL(sigaction)(signo, action, before);
	bool intercepts = action && in_own_process();
	if (signo == SIGPROF && (intercepts || !action))
		return set_tick_action(action, before);

	struct kernel_action remembered = action_remembered(signo), converted;
	struct sigaction given;
	if (intercepts) {
		converted = from_libc(action);
		action_intercept(signo, &converted);
		given = *action;
		to_libc(&converted, &given);
	}
	int result = libc.sigaction(signo, intercepts ? &given : action, before);
	if (result == 0 && before) {
		converted = from_libc(before);
		action_disguise(signo, &converted, &remembered);
		to_libc(&converted, before);
	}
	return result;
}

static sighandler_t set_handler(int signo, sighandler_t handler,
				sighandler_t (*real)(int, sighandler_t), int flags)
{
	if (!is_watched(signo) || handler == SIG_ERR)
		return real(signo, handler);
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags }, before = { 0 };
	action.sa_mask.__val[0] = flags & SA_NODEFER ? 0 : TICK_BIT;
	if (signo == SIGPROF)
		return sigaction(signo, &action, &before) == 0 ? before.sa_handler : SIG_ERR;
	before.sa_handler = real(signo, handler);
	if (before.sa_sigaction == signal_entry)
		before.sa_sigaction = action_remembered(signo).handler;
	return before.sa_handler;
}

/* The flag that signal() gives SIGPROF. libc remembers that of the other signals. */
static int restart_flag = SA_RESTART;

EXPORT int siginterrupt(int signo, int interrupts)
{
	if (signo == SIGPROF)
		restart_flag = interrupts ? 0 : SA_RESTART;
	if (signo != SIGPROF || !process.sampling)
		return REAL(siginterrupt)(signo, interrupts);
	struct sigaction action = { 0 };
	if (sigaction(signo, NULL, &action) != 0)
		return -1;
	action.sa_flags = (action.sa_flags & ~SA_RESTART) | restart_flag;
	return sigaction(signo, &action, NULL);
}

EXPORT sighandler_t signal(int signo, sighandler_t handler)
{
	return set_handler(signo, handler, REAL(signal), restart_flag);
}

EXPORT sighandler_t sysv_signal(int signo, sighandler_t handler)
{
	return set_handler(signo, handler, REAL(sysv_signal), (int)SA_RESETHAND | SA_NODEFER);
}

ALIAS_OF(sigaction) int __sigaction(int, const struct sigaction *, struct sigaction *) __THROW;
ALIAS_OF(signal) sighandler_t bsd_signal(int, sighandler_t) __THROW;
EXPORT sighandler_t ssignal(int signo, sighandler_t handler)
{
	return signal(signo, handler);
}

EXPORT sighandler_t __sysv_signal(int signo, sighandler_t handler)
{
	return sysv_signal(signo, handler);
}
