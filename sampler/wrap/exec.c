/* The end of an image, by exec or by _exit. No tick may reach the next one. All of this may run in
 * a vfork child, in its parent's memory. */
#include "sampler/engine/engine.h"
#include "sampler/process.h"
#include "sampler/signal/action.h"
#include "sampler/signal/mask.h"
#include "sampler/thread_life.h"
#include "sampler/wrap/wrap.h"

#include <errno.h>
#include <stdarg.h>

struct exec_state exec_prepare(void)
{
	struct exec_state state = { .own = in_own_process() };
	if (state.own) {
		engine_before_exec(current_thread);
		thread_report(connection_current(), WIRE_EXEC, 0);
	} else {
		process_announce_child();
	}
	state.blocked = mask_make_real();
	if (state.own && process.sampling)
		mask_discard_tick();
	state.ignored = action_ignore_for_real();
	return state;
}

int exec_failed(struct exec_state state)
{
	if (state.ignored)
		action_restore();
	if (state.blocked)
		kernel_mask(SIG_UNBLOCK, TICK_BIT);
	if (state.own) {
		connection_send(connection_current(),
				&(struct wire_header){ .size = sizeof(struct wire_header),
						       .type = WIRE_EXEC_FAILED });
		thread_resume_ticks(current_thread);
	}
	return -1;
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
	struct exec_state state = exec_prepare();
	REAL(execve)(path, arguments, environment);
	return exec_failed(state);
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
	struct exec_state state = exec_prepare();
	REAL(execvpe)(file, arguments, environment);
	return exec_failed(state);
}

EXPORT int execveat(int folder, const char *path, char *const arguments[],
		    char *const environment[], int flags)
{
	struct exec_state state = exec_prepare();
	if (REAL(execveat))
		libc.execveat(folder, path, arguments, environment, flags);
	else
		errno = ENOSYS;
	return exec_failed(state);
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
	struct exec_state state = exec_prepare();
	REAL(fexecve)(fd, arguments, environment);
	return exec_failed(state);
}

EXPORT int execv(const char *path, char *const arguments[])
{
	return execve(path, arguments, environ);
}

EXPORT int execvp(const char *file, char *const arguments[])
{
	return execvpe(file, arguments, environ);
}

static int exec_list(__typeof__(execve) *exec, bool has_environment, const char *path,
		     const char *first, va_list rest)
{
	va_list counted;
	va_copy(counted, rest);
	size_t count = 0;
	for (const char *argument = first; argument; argument = va_arg(counted, const char *))
		count++;
	va_end(counted);

	char *arguments[count + 1];
	arguments[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		arguments[i] = va_arg(rest, char *);
	return exec(path, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_LIST_FORM(name, exec, has_environment)                             \
	EXPORT int name(const char *path, const char *first, ...)                 \
	{                                                                         \
		va_list rest;                                                     \
		va_start(rest, first);                                            \
		int result = exec_list(exec, has_environment, path, first, rest); \
		va_end(rest);                                                     \
		return result;                                                    \
	}

DEFINE_LIST_FORM(execl, execve, false)
DEFINE_LIST_FORM(execle, execve, true)
DEFINE_LIST_FORM(execlp, execvpe, false)

EXPORT void _exit(int status)
{
	process_exit();
	REAL(_exit)(status);
	__builtin_unreachable();
}

EXPORT void _Exit(int status)
{
	_exit(status);
}
