#include "cli/record/process.h"

#include "cli/record/collector.h"
#include "cli/record/output.h"
#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/procfs.h"
#include "report/terminal/messages.h"
#include "report/terminal/terminal.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>

#define PROGRESS_INTERVAL_NS (250 * MILLISECOND_NS)

struct progress {
	const struct record_request *request;
	const char *program;
	struct terminal terminal;
	clockid_t clock;
	int64_t began_ns, cpu_at_begin_ns;
	int columns; /* Of the line that is on the screen. */
};

static void replace_line(struct progress *progress, const char *line)
{
	const struct terminal *terminal = &progress->terminal;
	fputc('\r', stderr);
	int columns = terminal_print(terminal, line, STYLE_PLAIN, terminal->width - 1, CUT_END);
	terminal_pad(terminal, MIN(progress->columns, terminal->width - 1) - columns);
	progress->columns = columns + (int)strlen("^C");
	if (!*line)
		fputc('\r', stderr);
}

static void show_progress(struct progress *progress, int64_t elapsed_ns)
{
	const struct record_request *request = progress->request;
	struct task first = task_of(request->plan.pid, request->plan.pid);
	struct task_status status;
	if (!task_read_status(&first, &status))
		return;
	size_t threads = procfs_count_threads(request->plan.pid);
	int64_t cpu_ns = MAX(0, clock_ns(progress->clock) - progress->cpu_at_begin_ns);
	AUTO_FREE char *limit =
		request->duration ? xasprintf(" of %g", (double)request->duration_ns / SECOND_NS)
				  : xstrdup("");
	AUTO_FREE char *line =
		xasprintf("Recording %s (Ctrl-C ends): %.1f%s s, %zu thread%s, %.1f s of CPU%s",
			  progress->program, (double)elapsed_ns / SECOND_NS, limit, threads,
			  threads == 1 ? "" : "s", (double)cpu_ns / SECOND_NS,
			  status.state == 'T' ? ", stopped" : "");
	replace_line(progress, line);
}

/* Returns when the time is over, or one of the two is readable. */
static void wait_for_end(const struct record_request *request, const char *program, int signals,
			 int control)
{
	struct progress progress = { request, program, terminal_of(stderr),
				     .began_ns = clock_ns(CLOCK_MONOTONIC) };
	clock_getcpuclockid(request->plan.pid, &progress.clock);
	progress.cpu_at_begin_ns = clock_ns(progress.clock);
	struct pollfd watched[] = { { .fd = signals, .events = POLLIN },
				    { .fd = control, .events = POLLIN } };
	int64_t limit_ns = request->duration ? request->duration_ns : INT64_MAX;
	for (int64_t elapsed_ns = 0; elapsed_ns < limit_ns;
	     elapsed_ns = clock_ns(CLOCK_MONOTONIC) - progress.began_ns) {
		if (!request->quiet && tcgetpgrp(STDERR_FILENO) == getpgrp())
			show_progress(&progress, elapsed_ns);
		struct timespec rest =
			timespec_from_ns(MIN(limit_ns - elapsed_ns, PROGRESS_INTERVAL_NS));
		if (ppoll(watched, COUNT_OF(watched), &rest, NULL) > 0)
			break;
	}
	if (progress.columns)
		replace_line(&progress, "");
	if (!request->quiet && watched[1].revents && !procfs_live_thread(request->plan.pid))
		fprintf(stderr, "sleepy: process %d has ended\n", request->plan.pid);
}

static sigset_t hold_ending_signals(void)
{
	sigset_t endings;
	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* Otherwise it runs under nohup. */
		sigaddset(&endings, SIGHUP);
	sigprocmask(SIG_BLOCK, &endings, NULL);
	return endings;
}

static void do_nothing(int number)
{
	(void)number;
}

/* The first Ctrl-C means "end the recording", even if that has just ended by itself. Only a further
 * one cuts the report short. */
static void release_ending_signals(const sigset_t *endings)
{
	bool was_ended = false;
	while (sigtimedwait(endings, NULL, &(struct timespec){ 0, 0 }) > 0)
		was_ended = true;
	struct sigaction once = { .sa_handler = do_nothing, .sa_flags = SA_RESETHAND | SA_RESTART };
	if (!was_ended)
		sigaction(SIGINT, &once, NULL);
	sigprocmask(SIG_UNBLOCK, endings, NULL);
}

static bool record_to_file(struct record_request *request, struct output *output, struct error *err)
{
	for (size_t i = request->plan.pid_count; i--;) {
		request->plan.pid = request->plan.pids[i];
		if (!attach_check(&request->plan, err))
			return error_prefix(err, "cannot attach to %d", request->plan.pid);
	}
	int pid = request->plan.pid;
	sigset_t endings = hold_ending_signals();
	AUTO_FREE char *program = attach_program_name(pid);
	AUTO_CLOSE int signals = signalfd(-1, &endings, SFD_CLOEXEC), outcome_fd = -1, control = -1;
	struct tree tree;
	/* With us as its root, the collector writes the file even if we are killed. */
	if (!output_open(request->output, program, pid, output, err) ||
	    !output_check_for_profile(output, NULL, err) ||
	    !collector_start(output, getpid(), NULL, &tree, &outcome_fd, err))
		return false;
	if (!attach_start(&request->plan, &tree, &control, err))
		return error_prefix(err, "cannot attach");
	wait_for_end(request, program, signals, control);

	shutdown(control, SHUT_WR);
	recv(control, &(char){ 0 }, 1, 0);
	kill((pid_t)tree.collector, SIGTERM);
	struct outcome outcome = collector_await_file(outcome_fd, output);
	release_ending_signals(&endings);
	*err = outcome.error;
	return outcome.is_written || (outcome.lacks_profile && error_prefix(err, "no profile"));
}

int record_process(struct record_request *request)
{
	struct output output;
	struct error err;
	return record_complete_plan(request, &err) && record_to_file(request, &output, &err) &&
			       (request->quiet || collector_show_file(&output, &err))
		       ? STATUS_DONE
		       : end_with_error(&err);
}
