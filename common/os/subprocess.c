#include "common/os/subprocess.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "common/os/event_loop.h"
#include "common/os/memfd.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct errand {
	errand_done *on_done; /* NULL once it is cancelled. */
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

static void close_others(const struct errand_order *order, int channel, int output)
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

static _Noreturn void work(const struct errand_order *order, int channel, int output)
{
	close_others(order, channel, output);
	struct error outcome = { "it failed" };
	if (user_become(order->user, &outcome) && order->work(order->context, output, &outcome))
		outcome.message[0] = '\0';
	_exit(send(channel, &outcome, sizeof outcome, 0) != sizeof outcome);
}

static void finish(void *context)
{
	struct errand *errand = context;
	lseek(errand->output, 0, SEEK_SET);
	if (errand->on_done)
		errand->on_done(errand->context, errand->output,
				errand->outcome.message[0] ? errand->outcome.message : NULL);
	close_fd(&errand->output);
	free(errand);
}

/* The child is waited for when its end of the channel closes, which a hung disk may put off. */
static void read_outcome(void *context)
{
	struct errand *errand = context;
	struct error outcome;
	if (recv(errand->channel.fd, &outcome, sizeof outcome, MSG_DONTWAIT) == sizeof outcome) {
		error_set(&errand->outcome, "%.*s", (int)sizeof outcome.message - 1,
			  outcome.message);
		errand->has_outcome = true;
		return;
	}
	loop_remove(&errand->channel);
	int status = 0;
	waitpid(errand->child, &status, 0);
	if (!errand->has_outcome && WIFSIGNALED(status))
		error_set(&errand->outcome, "its process died: %s", strsignal(WTERMSIG(status)));
	else if (!errand->has_outcome && status)
		error_set(&errand->outcome, "its process ended with status %d",
			  WEXITSTATUS(status));
	finish(errand);
}

struct errand *errand_start(const struct errand_order *order)
{
	struct errand *errand = xcalloc(1, sizeof *errand);
	errand->on_done = order->on_done;
	errand->context = order->context;
	errand->output = memory_file_create();
	int channel;
	errand->child = errand->output < 0 ? -1 : loop_fork(&channel);
	if (errand->child == 0)
		work(order, channel, errand->output);
	if (errand->child > 0) {
		loop_add(&errand->channel, channel, read_outcome, errand);
	} else {
		error_from_errno(&errand->outcome, errno, "cannot start a process");
		loop_set_timer(&errand->failure, 0, finish, errand);
	}
	return errand;
}

void errand_resume(const struct errand *errand)
{
	if (errand->child > 0)
		kill(errand->child, SIGCONT);
}

void errand_cancel(struct errand *errand)
{
	errand->on_done = NULL;
	if (errand->child > 0)
		kill(errand->child, SIGKILL);
}
