/* Children are sampled, and inherit the program's own SIGPROF action and mask. fork() needs no
 * wrapper: it runs our handlers. */
#include "sampler/process.h"
#include "sampler/signal/action.h"
#include "sampler/signal/mask.h"
#include "sampler/wrap/wrap.h"

#include <errno.h>
#include <stdarg.h>

long follow_fork(long child)
{
	if (child == 0)
		process_after_fork_in_child();
	else if (child > 0)
		process_announce_child();
	return child;
}

EXPORT pid_t _Fork(void)
{
	return REAL(_Fork) ? (pid_t)follow_fork(libc._Fork()) : fork();
}

/* A child that shares any of these is no process of its own to the sampler. */
#define SHARES_WITH_PARENT (CLONE_VM | CLONE_FILES | CLONE_SETTLS)

struct clone_start {
	int (*routine)(void *);
	void *argument;
};

static int run_clone(void *argument)
{
	const struct clone_start *start = argument;
	process_after_fork_in_child();
	return start->routine(start->argument);
}

EXPORT int clone(int (*routine)(void *), void *stack, int flags, void *argument, ...)
{
	va_list rest;
	va_start(rest, argument);
	void *parent_tid = va_arg(rest, void *), *tls = va_arg(rest, void *),
	     *child_tid = va_arg(rest, void *);
	va_end(rest);
	if (!routine || flags & SHARES_WITH_PARENT)
		return REAL(clone)(routine, stack, flags, argument, parent_tid, tls, child_tid);
	process_announce_child();
	struct clone_start start = { routine, argument };
	return REAL(clone)(run_clone, stack, flags, &start, parent_tid, tls, child_tid);
}

static struct exec_state begin_spawn(void)
{
	process_announce_child();
	return (struct exec_state){ .blocked = mask_make_real(),
				    .ignored = action_ignore_for_real() };
}

static int end_spawn(struct exec_state state, int result)
{
	exec_failed(state); /* Either way, this image goes on. */
	return result;
}

/* `child` gets a process id or a pidfd. */
#define WRAP_SPAWN(name, symbol)                                                               \
	EXPORT __typeof__(posix_spawn) versioned_##name;                                       \
	int versioned_##name(int *child, const char *path,                                     \
			     const posix_spawn_file_actions_t *actions,                        \
			     const posix_spawnattr_t *attributes, char *const arguments[],     \
			     char *const environment[])                                        \
	{                                                                                      \
		if (!REAL(name))                                                               \
			return ENOSYS;                                                         \
		struct exec_state state = begin_spawn();                                       \
		return end_spawn(state, libc.name(child, path, actions, attributes, arguments, \
						  environment));                               \
	}                                                                                      \
	EXPORT_AS(versioned_##name, symbol)

WRAP_SPAWN(first_posix_spawn, "posix_spawn@" FIRST_VERSION);
WRAP_SPAWN(first_posix_spawnp, "posix_spawnp@" FIRST_VERSION);
WRAP_SPAWN(posix_spawn, "posix_spawn@@GLIBC_2.15");
WRAP_SPAWN(posix_spawnp, "posix_spawnp@@GLIBC_2.15");
/* Not the default version, so that a program that asks an older glibc for them still finds none. */
WRAP_SPAWN(pidfd_spawn, "pidfd_spawn@GLIBC_2.39");
WRAP_SPAWN(pidfd_spawnp, "pidfd_spawnp@GLIBC_2.39");

EXPORT int system(const char *command)
{
	struct exec_state state = begin_spawn();
	return end_spawn(state, REAL(system)(command));
}

EXPORT FILE *popen(const char *command, const char *mode)
{
	struct exec_state state = begin_spawn();
	FILE *stream = REAL(popen)(command, mode);
	end_spawn(state, 0);
	return stream;
}
