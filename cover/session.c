#include "cover/session.h"

#include "common/cleanup.h"
#include "common/os/resource_limit.h"
#include "common/text.h"
#include "cover/lcov/tracefile.h"
#include "cover/tracer/spin_wait.h"
#include "cover/tracer/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* The tracer gets a pid. It answers with a struct error, empty for success. Its report is another
 * of those, a line for each note, an empty line, and a tracefile. */

enum { COMMAND_HAS_ENDED = SIGUSR1 };

static bool save(struct session_output output, struct findings *findings, struct counts *sum,
		 struct error *err)
{
	if (findings->failure.message[0])
		return error_set(err, "%s", findings->failure.message);
	if (!findings->counts.files)
		return error_set(err,
				 "nothing was covered: that takes a program built with -g, and "
				 "code in it that --only and --except leave");
	counts_merge(sum, &findings->counts, COUNTS_SUM);
	counts_merge(sum, output.earlier, COUNTS_SUM);
	if (!output.appends)
		return tracefile_write(output.path, sum, err);
	if (tracefile_update(output.path, sum, COUNTS_SUM, err))
		return true;
	AUTO_FREE char *spare = xasprintf("%s.%d", output.path, getpid());
	if (tracefile_write(spare, &findings->counts, &(struct error){ 0 }))
		findings_note(findings, "this run is kept in %s", spare);
	return false;
}

static void report(const struct tracer *tracer, struct session_output output, int socket)
{
	struct findings *findings = tracer->shelf.findings;
	AUTO(counts_free) struct counts sum = { 0 };
	struct error err = { 0 };
	bool is_saved = save(output, findings, &sum, &err);
	findings_note_edits(findings, &sum);
	if (tracer->tracees)
		findings_note(findings, "some processes are still running; what else they reach is "
					"added to the file when the last one ends");
	FILE *out = fdopen(socket, "w");
	if (!out)
		return;
	fwrite(&err, sizeof err, 1, out);
	ARRAY_FOREACH(note, findings->notes)
		fprintf(out, "%s\n", *note);
	fputc('\n', out);
	if (is_saved)
		tracefile_print(out, &sum);
	fclose(out);
}

static void serve(struct tracer *tracer, const sigset_t *signals, bool until_root_ends)
{
	struct spin_wait spin_wait = { 0 };
	while (tracer->tracees && !(until_root_ends && tracer->root_has_ended)) {
		int status;
		pid_t tid = spin_wait_for_stop(&spin_wait, &status);
		if (tid < 0)
			return;
		int signo = tid ? 0 : sigwaitinfo(signals, NULL);
		if (tid)
			tracer_handle(tracer, tid, status);
		if (signo == COMMAND_HAS_ENDED) /* That is news if it was released. */
			tracer->root_has_ended = true;
		if (signo == SIGTERM) {
			findings_note(tracer->shelf.findings, "the tracer was told to end early");
			tracer_release_all(tracer);
		}
	}
}

static void add_late_findings(struct findings *findings, struct session_output output,
			      bool is_first)
{
	AUTO(counts_free) struct counts sum = { 0 };
	struct error err;
	struct stat status;
	if (is_first) {
		save(output, findings, &sum, &err);
	} else if (!findings->failure.message[0] && stat(output.path, &status) == 0 &&
		   S_ISREG(status.st_mode)) {
		counts_merge(&sum, &findings->counts, COUNTS_SUM);
		if (!tracefile_update(output.path, &sum, COUNTS_MAXIMUM, &err))
			return; /* Nobody is left to tell. */
	}
}

static void leave_surroundings(int *socket, const char *path, sigset_t *signals)
{
	sigfillset(signals);
	sigprocmask(SIG_SETMASK, signals, NULL);
	signal(SIGCHLD, SIG_DFL);
	setsid();
	prctl(PR_SET_NAME, "cover-tracer"); /* `killall sleepy` must not reach it. */
	raise_limit(RLIMIT_NOFILE);	    /* It needs one for each process. */
	if (text_starts_with(path, "/dev/") || text_starts_with(path, "/proc/"))
		return; /* It may name one of the descriptors. */
	*socket = fcntl(*socket, F_DUPFD, STDERR_FILENO + 1);
	int nothing = open("/dev/null", O_RDWR);
	for (int fd = 0; fd < *socket; fd++)
		dup2(nothing, fd);
	closefrom(*socket + 1);
}

static void be_tracer(const struct scope *scope, struct session_output output, int socket)
{
	sigset_t signals;
	leave_surroundings(&socket, output.path, &signals);
	AUTO(findings_free) struct findings findings = { 0 };
	struct tracer tracer = { .shelf = { .scope = scope, .findings = &findings } };
	struct error err = { 0 };
	pid_t pid;
	if (recv(socket, &pid, sizeof pid, MSG_WAITALL) != sizeof pid)
		return;
	bool is_seized = tracer_seize(&tracer, pid, &err);
	send(socket, &err, sizeof err, MSG_NOSIGNAL);
	if (!is_seized)
		return;
	serve(&tracer, &signals, true);
	bool was_empty = !findings.counts.files;
	report(&tracer, output, socket);
	if (tracer.tracees) {
		serve(&tracer, &signals, false);
		add_late_findings(&findings, output, was_empty);
	}
	shelf_free(&tracer.shelf);
}

bool session_start(const struct scope *scope, struct session_output output, struct session *session,
		   struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_from_errno(err, errno, "cannot create a socket");
	/* Closed streams must stay closed, and the caller may replace them. */
	AUTO_CLOSE int ours = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1), theirs = ends[1];
	close(ends[0]);
	pid_t pid = fork();
	if (pid < 0)
		return error_from_errno(err, errno, "cannot start the tracer");
	if (pid == 0) {
		close_fd(&ours);
		be_tracer(scope, output, theirs);
		_exit(0);
	}
	*session = (struct session){ pid, take_fd(&ours) };
	return true;
}

static bool receive_verdict(const struct session *session, struct error *err)
{
	if (recv(session->socket, err, sizeof *err, MSG_WAITALL) != sizeof *err)
		return error_set(err, "the tracer was killed");
	return !err->message[0];
}

bool session_follow(struct session *session, pid_t pid, struct error *err)
{
	send(session->socket, &pid, sizeof pid, MSG_NOSIGNAL);
	return receive_verdict(session, err);
}

bool session_finish(struct session *session, struct findings *findings, struct error *err)
{
	if (waitpid(session->tracer, NULL, WNOHANG) == 0)
		kill(session->tracer, COMMAND_HAS_ENDED);
	bool is_saved = receive_verdict(session, err);
	FILE *in = fdopen(session->socket, "r");
	if (!in)
		return error_from_errno(err, errno, "cannot hear from the tracer");
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	for (ssize_t length; (length = getline(&line, &capacity, in)) > 1;)
		ARRAY_PUSH(findings->notes, xstrndup(line, length - 1));
	is_saved = is_saved && tracefile_parse(in, "the tracer's report", &findings->counts, err);
	fclose(in);
	return is_saved;
}
