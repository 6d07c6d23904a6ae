#include "daemon/writer.h"

#include "common/cleanup.h"
#include "daemon/export.h"
#include "daemon/loop.h"
#include "daemon/namer.h"
#include "formats/fingerprint.h"
#include "formats/pprof.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <utlist.h>

struct job {
	struct recording *recording;
	char *path;
	writer_callback *on_done;
	const struct row *unchecked; /* The first row that may still have an unnamed place. */
	struct job *prev, *next;
};

static struct job *jobs;
static struct watch channel = { .fd = -1 };
static pid_t child;

static bool is_named(struct job *job)
{
	for (; job->unchecked; job->unchecked = job->unchecked->hh.next) {
		const struct stack *stack = job->unchecked->key.stack;
		for (size_t i = 0; i < stack->depth; i++)
			if (!stack->places[i]->named)
				return false;
	}
	return true;
}

/* The message is empty if all went well. */
static struct error write_file(const struct job *job)
{
	struct error outcome = { "" };
	struct profile *profile = export_profile(job->recording);
	fingerprints_record(profile);
	if (pprof_write_file(profile, job->path, &outcome))
		outcome.message[0] = '\0';
	profile_free(profile);
	return outcome;
}

static void finish_job(const struct error *outcome)
{
	struct job *job = jobs;
	DL_DELETE(jobs, job);
	job->on_done(job->path, outcome->message[0] ? outcome->message : NULL);
	recording_free(job->recording);
	free(job->path);
	free(job);
}

static void start_jobs(void);

static void read_outcome(void *unused)
{
	(void)unused;
	struct error outcome;
	if (recv(channel.fd, &outcome, sizeof outcome, MSG_WAITALL) != sizeof outcome)
		error_set(&outcome, "the process that was writing %s died", jobs->path);
	loop_remove(&channel);
	finish_job(&outcome);
	waitpid(child, NULL, 0);
	child = 0;
	start_jobs();
}

static void start_jobs(void)
{
	while (jobs && child <= 0 && is_named(jobs)) {
		int fd;
		child = loop_fork(&fd);
		if (child > 0) {
			loop_add(&channel, fd, read_outcome, NULL);
			return;
		}
		/* Without a child, a delay is better than a loss. */
		struct error outcome = write_file(jobs);
		if (child == 0)
			_exit(send(fd, &outcome, sizeof outcome, 0) != sizeof outcome);
		finish_job(&outcome);
	}
}

void writer_submit(struct recording *recording, const char *path, writer_callback *on_done)
{
	struct job *job = xcalloc(1, sizeof *job);
	*job = (struct job){ recording, xstrdup(path), on_done, recording->rows, NULL, NULL };
	DL_APPEND(jobs, job);
	namer_set_listener(start_jobs);
	namer_feed(true);
}

bool writer_is_idle(void)
{
	return !jobs;
}
