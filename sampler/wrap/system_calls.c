/* What programs do through prctl() and syscall(): above all, installing seccomp filters. */
#include "sampler/engine/engine.h"
#include "sampler/instrument/calls.h"
#include "sampler/process.h"
#include "sampler/sys/environment.h"
#include "sampler/sys/seccomp.h"
#include "sampler/thread_life.h"
#include "sampler/tick/waits.h"
#include "sampler/transport/tracer.h"
#include "sampler/wrap/wrap.h"

#include <linux/seccomp.h>
#include <stdarg.h>
#include <string.h>

static const long no_arguments[6];

/* The filter outlives exec, and our copy of it does not. */
static void warn_next_image(void)
{
	static char assignment[sizeof FORBIDDEN_CALLS_VARIABLE + 4 * SYSTEM_CALL_LIMIT];
	const long unix_domain[6] = { AF_UNIX };
	if (!seccomp_tolerates(SYS_execve, no_arguments) &&
	    !seccomp_tolerates(SYS_execveat, no_arguments))
		return;
	size_t length = 0;
	for (long number = 0; number < SYSTEM_CALL_LIMIT; number++)
		if (!seccomp_tolerates(number, number == SYS_socket ? unix_domain : no_arguments))
			length +=
				snprintf(assignment + length, sizeof assignment - length,
					 length ? ",%ld" : FORBIDDEN_CALLS_VARIABLE "=%ld", number);
	if (length)
		environment_put(assignment);
}

static long install_filter(long number, const long arguments[6], const struct sock_fprog *program)
{
	/* Without the means to return from a handler, a tick would be fatal. */
	struct thread *thread = in_own_process() ? current_thread : NULL;
	int handle = seccomp_add(program, read_own_memory);
	if (thread && !seccomp_tolerates(SYS_rt_sigreturn, no_arguments)) {
		seccomp_withdraw(handle);
		engine_before_exec(thread);
		handle = seccomp_add(program, read_own_memory);
	}
	long result = raw_system_call(number, arguments);
	if (result < 0) {
		seccomp_withdraw(handle);
		thread_resume_ticks(thread);
	} else if (program) {
		warn_next_image();
	}
	return result;
}

/* The kernel refuses strict mode to a thread that has a filter, as in most containers. */
static bool surely_has_filter(void)
{
	const long query[6] = { PR_GET_SECCOMP };
	return seccomp_tolerates(SYS_prctl, query) && raw_system_call(SYS_prctl, query) != 0;
}

/* The clock must be given up before the call, so this foresees whether it will succeed. */
static bool enters_strict_mode(long number, const long arguments[6])
{
	/* libseccomp learns that the call exists from a strict mode with flags, which fails. */
	bool asks = number == SYS_seccomp ? (unsigned)arguments[0] == SECCOMP_SET_MODE_STRICT &&
						    !(unsigned)arguments[1] && !arguments[2]
					  : number == SYS_prctl && arguments[0] == PR_SET_SECCOMP &&
						    arguments[1] == SECCOMP_MODE_STRICT;
	return asks && !surely_has_filter();
}

/* Returns false if the call is none that installs a filter. */
static bool try_seccomp(long number, const long arguments[6], long *result)
{
	bool by_prctl = number == SYS_prctl && arguments[0] == PR_SET_SECCOMP;
	bool strict = enters_strict_mode(number, arguments);
	bool filter = by_prctl ? arguments[1] == SECCOMP_MODE_FILTER
			       : number == SYS_seccomp &&
					 (unsigned)arguments[0] == SECCOMP_SET_MODE_FILTER;
	if (strict ||
	    (number == SYS_prctl && arguments[0] == PR_SET_TSC && arguments[1] == PR_TSC_SIGSEGV))
		calls_lose_clock();
	if (!process.pid || !(strict || (filter && arguments[2])))
		return false;
	*result = with_errno(
		install_filter(number, arguments, strict ? NULL : (const void *)arguments[2]));
	return true;
}

static void note_tracer(long number, const long arguments[6])
{
	if (number == SYS_prctl && (int)arguments[0] == PR_SET_PTRACER && in_own_process())
		tracer_leave_to_program(arguments[1] != 0);
}

EXPORT int prctl(int option, ...)
{
	long arguments[6] = { option }, result;
	va_list rest;
	va_start(rest, option);
	for (int i = 1; i < 5; i++)
		arguments[i] = va_arg(rest, long);
	va_end(rest);
	note_tracer(SYS_prctl, arguments);
	if (try_seccomp(SYS_prctl, arguments, &result))
		return (int)result;
	result = REAL(prctl)(option, arguments[1], arguments[2], arguments[3], arguments[4]);
	if (option == PR_SET_NAME)
		thread_renames++;
	return (int)result;
}

static long pass_on(long number, const long arguments[6])
{
	return REAL(syscall)(number, arguments[0], arguments[1], arguments[2], arguments[3],
			     arguments[4], arguments[5]);
}

long wrap_system_call(long number, const long arguments[6])
{
	long result;
	switch (number) {
	case SYS_futex:
		waits_note_futex_wake(arguments[0]);
		break;
	case SYS_rt_sigaction:
		return with_errno(raw_sigaction(arguments));
	case SYS_rt_sigprocmask:
		return with_errno(raw_sigprocmask(arguments));
	case SYS_mlockall:
		return with_errno(raw_mlockall(arguments));
	case SYS_sigaltstack:
		return sigaltstack((const stack_t *)arguments[0], (stack_t *)arguments[1]);
	case SYS_execve:
	case SYS_execveat: {
		struct exec_state state = exec_prepare();
		pass_on(number, arguments);
		return exec_failed(state);
	}
	case SYS_exit_group:
		process_exit();
		break;
#ifdef SYS_fork
	case SYS_fork:
#endif
	case SYS_clone:
		return follow_fork(pass_on(number, arguments));
	default:
		note_tracer(number, arguments);
		if (try_seccomp(number, arguments, &result))
			return result;
	}
	result = pass_on(number, arguments);
	if (number == SYS_prctl && (int)arguments[0] == PR_SET_NAME)
		thread_renames++;
	return result;
}
