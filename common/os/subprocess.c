#include "common/os/subprocess.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "common/os/event_loop.h"
#include "common/os/memfd.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { NICENESS = 10 };

struct subprocess {
	subprocess_done *on_done; /* NULL once it is cancelled. */
	void *context;
	pid_t child;
	int output;
	struct watch channel;
	struct timer failure; /* Where there is no child. */
	struct error outcome; /* Empty if all went well. */
	bool has_outcome;
};

static int compare_fds(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void close_others(const struct subprocess_order *order, int channel, int output)
{
	size_t count = order->fd_count + 2;
	AUTO_FREE int *kept = xcalloc(count, sizeof *kept);
	for (size_t i = 0; i < count; i++)
		kept[i] = i == 0 ? channel : i == 1 ? output : order->fds[i - 2];
	qsort(kept, count, sizeof *kept, compare_fds);
	int next = STDERR_FILENO + 1;
	for (size_t i = 0; i < count; i++) {
		for (; next < kept[i]; next++)
			close(next);
		next = MAX(next, kept[i] + 1);
	}
	closefrom(next);
}

static _Noreturn void work(const struct subprocess_order *order, int channel, int output)
{
	close_others(order, channel, output);
	if (order->gives_way && prctl(PR_GET_SECCOMP) == 0) /* A filter may kill for it. */
		setpriority(PRIO_PROCESS, 0, MAX(getpriority(PRIO_PROCESS, 0), NICENESS));
	struct error outcome = { "it failed" };
	if (user_become(order->user, &outcome) && order->work(order->context, output, &outcome))
		outcome.message[0] = '\0';
	_exit(send(channel, &outcome, sizeof outcome, 0) != sizeof outcome);
}

static void finish(void *context)
{
	struct subprocess *subprocess = context;
	lseek(subprocess->output, 0, SEEK_SET);
	if (subprocess->on_done)
		subprocess->on_done(subprocess->context, subprocess->output,
				    subprocess->outcome.message[0] ? subprocess->outcome.message
								   : NULL);
	close_fd(&subprocess->output);
	free(subprocess);
}

/* The child is waited for when its end of the channel closes, which a hung disk may put off. */
static void read_outcome(void *context)
{
	struct subprocess *subprocess = context;
	struct error outcome;
	if (recv(subprocess->channel.fd, &outcome, sizeof outcome, MSG_DONTWAIT) ==
	    sizeof outcome) {
		error_set(&subprocess->outcome, "%.*s", (int)sizeof outcome.message - 1,
			  outcome.message);
		subprocess->has_outcome = true;
		return;
	}
	loop_remove(&subprocess->channel);
	int status = 0;
	waitpid(subprocess->child, &status, 0);
	if (!subprocess->has_outcome && WIFSIGNALED(status))
		error_set(&subprocess->outcome, "its process died: %s",
			  strsignal(WTERMSIG(status)));
	else if (!subprocess->has_outcome && status)
		error_set(&subprocess->outcome, "its process ended with status %d",
			  WEXITSTATUS(status));
	finish(subprocess);
}

struct subprocess *subprocess_start(const struct subprocess_order *order)
{
	struct subprocess *subprocess = xcalloc(1, sizeof *subprocess);
	subprocess->on_done = order->on_done;
	subprocess->context = order->context;
	subprocess->output = memory_file_create();
	int channel;
	subprocess->child = subprocess->output < 0 ? -1 : loop_fork(&channel);
	if (subprocess->child == 0)
		work(order, channel, subprocess->output);
	if (subprocess->child > 0) {
		loop_add(&subprocess->channel, channel, read_outcome, subprocess);
	} else {
		error_from_errno(&subprocess->outcome, errno, "cannot start a process");
		loop_set_timer(&subprocess->failure, 0, finish, subprocess);
	}
	return subprocess;
}

void subprocess_resume(const struct subprocess *subprocess)
{
	if (subprocess->child > 0)
		kill(subprocess->child, SIGCONT);
}

void subprocess_cancel(struct subprocess *subprocess)
{
	subprocess->on_done = NULL;
	if (subprocess->child > 0)
		kill(subprocess->child, SIGKILL);
}
