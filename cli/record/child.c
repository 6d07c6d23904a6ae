#include "cli/record/child.h"

#include "common/cleanup.h"
#include "common/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

static const int watched_signals[] = { SIGCHLD, SIGHUP,	 SIGINT,  SIGQUIT, SIGTERM,
				       SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH };

static sigset_t mask_at_start;

static void become_command(char **command, int control)
{
	static char assignment[TREE_TEXT_SIZE];
	if (recv(control, assignment, sizeof assignment, 0) > 0) {
		putenv(assignment);
		sigprocmask(SIG_SETMASK, &mask_at_start, NULL);
		execvp(command[0], command);
		int reason = errno;
		send(control, &reason, sizeof reason, MSG_NOSIGNAL);
	}
	_exit(127);
}

bool child_create(char **command, unsigned flags, struct child *child, struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_from_errno(err, errno, "cannot create a socket");
	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	sigset_t watched;
	sigemptyset(&watched);
	for (size_t i = 0; i < COUNT_OF(watched_signals); i++)
		sigaddset(&watched, watched_signals[i]);
	sigprocmask(SIG_BLOCK, &watched, &mask_at_start);
	/* If it is ignored, the status is lost. */
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);

	*child = (struct child){ .signals = signalfd(-1, &watched, SFD_CLOEXEC) };
	if (child->signals < 0 || (child->pid = fork()) < 0)
		return error_from_errno(err, errno, "cannot start %s", command[0]);
	if (child->pid == 0) {
		signal(SIGCHLD, inherited);
		if (flags & CHILD_WRITES_TO_STDERR)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		if (flags & CHILD_IS_WATCHED) { /* Yama then admits our other children. */
			prctl(PR_SET_PTRACER, getppid());
			send(theirs, "", 1, MSG_NOSIGNAL);
		}
		close_fd(&ours);
		become_command(command, theirs);
	}
	close_fd(&theirs);
	if (flags & CHILD_IS_WATCHED) /* Nobody may attach before that. */
		TEMP_FAILURE_RETRY(recv(ours, &(char){ 0 }, 1, 0));
	child->control = take_fd(&ours);
	return true;
}

/* Whoever reads the command's output must see it end when the command closes it. */
static void let_go_of_streams(void)
{
	AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	dup2(nothing, STDIN_FILENO);
	dup2(nothing, STDOUT_FILENO);
	for (int fd = STDERR_FILENO + 1; fd < FD_SETSIZE; fd++)
		if (fcntl(fd, F_GETFD) == 0) /* Our own are all close-on-exec. */
			close(fd);
}

int child_release(struct child *child, const char assignment[TREE_TEXT_SIZE])
{
	int reason = 0;
	send(child->control, assignment, TREE_TEXT_SIZE, MSG_NOSIGNAL);
	let_go_of_streams();
	recv(child->control, &reason, sizeof reason, 0);
	close_fd(&child->control);
	return reason;
}

void child_abandon(struct child *child)
{
	close_fd(&child->control);
	waitpid(child->pid, NULL, 0);
}

/* The terminal's signals go to the whole group, and so may the command's own. But a hangup goes to
 * the session's leader alone, and an alarm that was set before our exec to us alone. */
static bool has_reached_child(const struct signalfd_siginfo *signal, const struct child *child)
{
	if (signal->ssi_code != SI_KERNEL)
		return (pid_t)signal->ssi_pid == child->pid;
	return signal->ssi_signo == SIGHUP ? getsid(0) != getpid() : signal->ssi_signo != SIGALRM;
}

static void take_signal(struct child *child)
{
	struct signalfd_siginfo signal;
	if (read(child->signals, &signal, sizeof signal) != sizeof signal)
		return;
	if (signal.ssi_signo == SIGCHLD)
		child->has_ended = waitpid(child->pid, &child->wait_status, WNOHANG) == child->pid;
	else if (!has_reached_child(&signal, child))
		kill(child->pid, (int)signal.ssi_signo);
}

void child_wait(struct child *child, int fd)
{
	struct pollfd watched[] = { { .fd = child->signals, .events = POLLIN },
				    { .fd = fd, .events = POLLIN } };
	while (!child->has_ended && !watched[1].revents)
		if (poll(watched, COUNT_OF(watched), -1) > 0 && watched[0].revents)
			take_signal(child);
	if (!child->has_ended)
		return;
	/* From here on, Ctrl-C is meant for us. One that ended the command is not. */
	while (poll(watched, 1, 0) > 0 && read(child->signals, &(struct signalfd_siginfo){ 0 },
					       sizeof(struct signalfd_siginfo)) > 0)
		continue;
	sigprocmask(SIG_SETMASK, &mask_at_start, NULL);
}

int child_pass_on_status(const struct child *child)
{
	if (WIFEXITED(child->wait_status))
		return WEXITSTATUS(child->wait_status);
	int signo = WTERMSIG(child->wait_status);
	sigset_t none;
	sigemptyset(&none);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }); /* Ours would overwrite the command's. */
	signal(signo, SIG_DFL);
	sigprocmask(SIG_SETMASK, &none, NULL);
	raise(signo);
	return 128 + signo;
}
