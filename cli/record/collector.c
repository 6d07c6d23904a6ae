#include "cli/record/collector.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/protocol/paths.h"
#include "common/protocol/wire.h"
#include "common/text.h"
#include "report/terminal/messages.h"
#include "report/text/ranking.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/stat.h>

static int64_t started_unix_ns;

/* The descriptors are first moved out of the way of the numbers that they are to have. */
static int spawn(const char *const *arguments, int listener, int outcome, int stream, pid_t *pid)
{
	AUTO_CLOSE int high_listener = fcntl(listener, F_DUPFD_CLOEXEC, TREE_STREAM_FD + 1);
	AUTO_CLOSE int high_outcome = fcntl(outcome, F_DUPFD_CLOEXEC, TREE_STREAM_FD + 1);
	AUTO_CLOSE int high_stream = fcntl(stream, F_DUPFD_CLOEXEC, TREE_STREAM_FD + 1);
	posix_spawn_file_actions_t files;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, high_listener, TREE_LISTENER_FD);
	posix_spawn_file_actions_adddup2(&files, high_outcome, TREE_OUTCOME_FD);
	if (high_stream >= 0)
		posix_spawn_file_actions_adddup2(&files, high_stream, TREE_STREAM_FD);
	else
		posix_spawn_file_actions_addclose(&files, TREE_STREAM_FD);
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

bool collector_start(struct output *output, pid_t root, const char *duration, struct tree *tree,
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
	const char *const arguments[] = { sleepyd,  "--private", output->path,
					  "--root", root_text,	 duration ? "--duration" : NULL,
					  duration, NULL };
	pid_t pid;
	int reason = spawn(arguments, listener, theirs, output->stream, &pid);
	close_fd(&output->stream);
	if (reason)
		return error_from_errno(err, reason, "cannot start %s", sleepyd);
	started_unix_ns = clock_ns(CLOCK_REALTIME);
	tree->collector = pid;
	*outcome_fd = take_fd(&ours);
	return true;
}

static struct outcome explain_death(const struct output *output)
{
	struct stat file;
	struct outcome outcome = { .lacks_profile = output->is_stream ||
						    stat(output->path, &file) != 0 ||
						    timespec_ns(file.st_mtim) < started_unix_ns };
	if (outcome.lacks_profile)
		error_set(&outcome.error,
			  "the collector died; see whether `sleepyd --version` runs");
	else
		error_set(&outcome.error, "the collector died; %s has the first %lld s of the run",
			  output->path,
			  (long long)((timespec_ns(file.st_mtim) - started_unix_ns) / SECOND_NS));
	return outcome;
}

struct outcome collector_await_file(int outcome_fd, const struct output *output)
{
	struct wire_notice notice;
	if (recv(outcome_fd, &notice, sizeof notice, 0) != sizeof notice)
		return explain_death(output);
	struct outcome outcome = { notice.kind == WIRE_NOTICE_WRITTEN,
				   notice.kind == WIRE_NOTICE_FAILED,
				   notice.header.flags & WIRE_NOTICE_EMPTY,
				   { "" } };
	error_set(&outcome.error, "%s", notice.text);
	return outcome;
}

bool collector_show_file(const struct output *output, struct error *err)
{
	AUTO_FREE char *shown = text_for_terminal(output->path);
	struct stat status;
	if (!output->is_stream && stat(output->path, &status) == 0 && S_ISREG(status.st_mode) &&
	    !report_summary(output->path, stderr, err))
		return false;
	fprintf(stderr, "\nsleepy: wrote %s\n", shown);
	return true;
}
