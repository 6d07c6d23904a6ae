#include "cli/record_collector.h"

#include "cli/commands.h"
#include "common/cleanup.h"
#include "common/paths.h"
#include "common/text.h"
#include "common/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/stat.h>

/* The descriptors are first moved out of the way of the numbers that they are to have. */
static int spawn(const char *const *arguments, int listener, int outcome, pid_t *pid)
{
	AUTO_CLOSE int high_listener = fcntl(listener, F_DUPFD_CLOEXEC, TREE_OUTCOME_FD + 1);
	AUTO_CLOSE int high_outcome = fcntl(outcome, F_DUPFD_CLOEXEC, TREE_OUTCOME_FD + 1);
	posix_spawn_file_actions_t files;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, high_listener, TREE_LISTENER_FD);
	posix_spawn_file_actions_adddup2(&files, high_outcome, TREE_OUTCOME_FD);
	for (int fd = 0; fd < TREE_LISTENER_FD; fd++)
		posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID); /* Out of Ctrl-C's reach. */
	int reason = posix_spawn(pid, arguments[0], &files, &attributes, (char *const *)arguments,
				 environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	return reason;
}

bool find_product(const char *name, char path[PATH_MAX], struct error *err)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	if (!self && !(self = realpath((const char *)getauxval(AT_EXECFN), NULL)))
		return error_from_errno(err, errno, "cannot find where sleepy itself is");
	return find_sibling(self, name, path, err);
}

bool collector_start(const char *output, pid_t root, const char *duration, struct tree *tree,
		     int *outcome_fd, struct error *err)
{
	char sleepyd[PATH_MAX];
	if (!find_product("sleepyd", sleepyd, err))
		return false;
	uint64_t random[2];
	int ends[2];
	if (getrandom(random, sizeof random, 0) != sizeof random ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_from_errno(err, errno, "cannot prepare for the collector");
	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	*tree = (struct tree){ .name = random[0],
			       .token = random[1],
			       .destination = tree_destination(NULL, NULL) };
	struct sockaddr_un address;
	socklen_t size = tree_address(tree, &address);
	AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) != 0 ||
	    listen(listener, LISTEN_BACKLOG) != 0)
		return error_from_errno(err, errno, "cannot create a socket for the collector");

	static char assignment[TREE_TEXT_SIZE];
	tree_format(tree, assignment);
	putenv(assignment);
	unsetenv("LD_PRELOAD"); /* The command has its copy of the environment by now. */
	AUTO_FREE char *root_text = xasprintf("%d", root);
	const char *const arguments[] = { sleepyd,
					  "--private",
					  output,
					  "--root",
					  root_text,
					  "--report-outcome",
					  duration ? "--duration" : NULL,
					  duration,
					  NULL };
	pid_t pid;
	int reason = spawn(arguments, listener, theirs, &pid);
	if (reason)
		return error_from_errno(err, reason, "cannot start %s", sleepyd);
	tree->collector = pid;
	*outcome_fd = take_fd(&ours);
	return true;
}

bool collector_await_file(int outcome_fd, bool *is_empty, struct error *err)
{
	struct wire_notice notice;
	if (recv(outcome_fd, &notice, sizeof notice, 0) != sizeof notice)
		return error_set(err, "the collector died; see whether `sleepyd --version` runs");
	if (is_empty)
		*is_empty = notice.header.flags & WIRE_NOTICE_EMPTY;
	return notice.kind == WIRE_NOTICE_WRITTEN || error_set(err, "%s", notice.text);
}

bool collector_show_file(const char *path, struct error *err)
{
	AUTO_FREE char *shown = text_for_terminal(path);
	struct stat status;
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	    !report_summary(path, stderr, err))
		return false;
	fprintf(stderr, "\nsleepy: wrote %s\n", shown);
	return true;
}
