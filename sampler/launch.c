#include "sampler/launch.h"

#include "common/numbers.h"
#include "common/protocol/paths.h"
#include "sampler/modules/modules.h"
#include "sampler/sys/environment.h"
#include "sampler/sys/kernel.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

struct launch {
	const char *const *arguments;
	char **environment;
	long listener, stream;
	bool stays; /* Whether the intermediate process remains the collector's parent. */
	long collector, failure; /* Come back only through shared memory, so not if it stays. */
};

/* -1 unless it is one. The intermediate process calls nothing that a sanitizer might intercept. */
static long number_in(const char *name)
{
	long number = 0;
	for (; *name >= '0' && *name <= '9'; name++)
		number = 10 * number + *name - '0';
	return *name ? -1 : number;
}

/* For kernels before 5.9. To try each number takes a third of a second at a container's limit. */
static bool close_listed_from(int first)
{
	long folder = kernel_call(openat, AT_FDCWD, "/proc/self/fd", O_RDONLY | O_DIRECTORY), size;
	if (folder < 0)
		return false;
	_Alignas(struct dirent64) char entries[1024] = "";
	while ((size = kernel_call(getdents64, folder, entries, sizeof entries)) > 0) {
		for (long at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)(entries + at);
			long fd = number_in(entry->d_name);
			if (fd >= first && fd != folder)
				kernel_call(close, fd);
			at += entry->d_reclen;
		}
	}
	kernel_call(close, folder);
	return size == 0;
}

static void close_from(int first)
{
	struct rlimit limit = { 0, 0 };
	if (kernel_call(close_range, first, ~0u, 0) != 0 && !close_listed_from(first))
		kernel_call(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
	for (rlim_t fd = first; fd < limit.rlim_cur; fd++)
		kernel_call(close, fd);
}

static void arrange_descriptors(const struct launch *launch)
{
	/* Out of the way of the numbers that they are to have. */
	long listener = kernel_call(fcntl, launch->listener, F_DUPFD, TREE_STREAM_FD + 1),
	     stream = kernel_call(fcntl, launch->stream, F_DUPFD, TREE_STREAM_FD + 1);
	for (int fd = 0; fd <= TREE_STREAM_FD; fd++)
		kernel_call(close, fd);
	kernel_call(dup3, listener, TREE_LISTENER_FD, 0);
	kernel_call(dup3, stream, TREE_STREAM_FD, 0);
	close_from(TREE_STREAM_FD + 1);
	for (int fd = 0; fd < TREE_LISTENER_FD; fd++)
		if (kernel_call(openat, AT_FDCWD, "/dev/null", O_RDWR) < 0)
			kernel_call(openat, AT_FDCWD, "/", O_PATH);
}

static void become_collector(void *argument)
{
	struct launch *launch = argument;
	launch->failure =
		kernel_call(execve, launch->arguments[0], launch->arguments, launch->environment);
}

/* The intermediate process sends no signal when it ends and never calls exec, which hides it from
 * wait(). */
static void intermediate(void *argument)
{
	struct launch *launch = argument;
	kernel_call(setsid);
	arrange_descriptors(launch);
	launch->collector = kernel_clone(CLONE_VM | CLONE_VFORK | CLONE_UNTRACED | SIGCHLD,
					 become_collector, launch);
	if (launch->collector > 0 && (launch->stays || launch->failure)) {
		close_from(0);
		kernel_call(chdir, "/");
		kernel_call(wait4, launch->collector, NULL, 0, NULL);
	}
}

static bool adopts_orphans(void)
{
	int is_subreaper = 0;
	kernel_call(prctl, PR_GET_CHILD_SUBREAPER, &is_subreaper);
	return is_subreaper || kernel_pid() == 1;
}

/* Returns a process to name as our tracer, or a negated errno. */
static long spawn(struct launch *launch)
{
	launch->stays = adopts_orphans();
	signal_bits mask = kernel_block_all();
	long between = kernel_clone(CLONE_UNTRACED | (launch->stays ? 0 : CLONE_VM | CLONE_VFORK),
				    intermediate, launch);
	if (between > 0 && !launch->stays)
		kernel_call(wait4, between, NULL, __WCLONE, NULL);
	kernel_mask(SIG_SETMASK, mask);
	if (between < 0 || launch->stays)
		return between;
	return launch->failure ? launch->failure : launch->collector;
}

static long listen_for_tree(struct tree *tree)
{
	uint64_t random[2] = { 0, 0 };
	if (kernel_call(getrandom, random, sizeof random, GRND_NONBLOCK) != sizeof random) {
		random[0] = scramble(kernel_clock_ns(CLOCK_MONOTONIC) + tree->root);
		random[1] = scramble(kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID) ^ (uintptr_t)random);
	}
	tree->token = random[1];

	const uint64_t names[] = { tree_usual_name(tree->root, tree->destination), random[0] };
	long fd = kernel_call(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	long result = fd < 0 ? fd : -EADDRINUSE;
	for (size_t i = 0; i < COUNT_OF(names) && result == -EADDRINUSE; i++) {
		struct sockaddr_un address;
		tree->name = names[i];
		socklen_t size = tree_address(tree, &address);
		result = kernel_call(bind, fd, &address, size);
	}
	if (result == 0)
		result = kernel_call(listen, fd, LISTEN_BACKLOG);
	if (result < 0 && fd >= 0)
		kernel_call(close, fd);
	return result < 0 ? result : fd;
}

static bool is_for_the_program_alone(const char *entry)
{
	static const char *const names[] = { "LD_PRELOAD", "LD_AUDIT",	    "LD_DEBUG",
					     "LD_PROFILE", "SLEEPY_OUTPUT", TREE_VARIABLE };
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (environment_entry_sets(entry, names[i]))
			return true;
	return false;
}

bool launch_collector(struct tree *tree, const struct output *output, struct error *err)
{
	char program[PATH_MAX], root[16], assignment[TREE_TEXT_SIZE];
	if (!find_sibling(modules_sampler_path(), "sleepyd", program, err))
		return false;
	long listener = listen_for_tree(tree);
	if (listener < 0)
		return error_from_errno(err, (int)-listener,
					"cannot create a socket for the collector");

	size_t count = 0;
	while (environ[count])
		count++;
	char *environment[count + 2], **next = environment;
	for (size_t i = 0; i < count; i++)
		if (!is_for_the_program_alone(environ[i]))
			*next++ = environ[i];
	tree_format(tree, assignment);
	*next++ = assignment;
	*next = NULL;

	snprintf(root, sizeof root, "%u", tree->root);
	const char *const arguments[] = {
		program, "--private", output->path, "--root", root, NULL
	};
	long collector = spawn(
		&(struct launch){ arguments, environment, listener, output->stream, false, 0, 0 });
	kernel_call(close, listener);
	if (collector < 0)
		return error_from_errno(err, (int)-collector, "cannot start %s", program);
	tree->collector = collector;
	return true;
}
