#include "daemon/writer.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "daemon/export.h"
#include "daemon/loop.h"
#include "daemon/memory_file.h"
#include "daemon/namer.h"
#include "formats/fingerprint.h"
#include "formats/pprof.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <utlist.h>

struct job {
	struct recording *recording;
	int64_t deadline_ns;
	char *path; /* With on_done; or else... */
	writer_callback *on_done;
	int file; /* ...this, with on_encoded. */
	encoded_callback *on_encoded;
	void *context;
	const struct row *unchecked; /* The first row that may still have an unnamed place. */
	struct job *prev, *next;
};

static struct job *jobs, *running; /* The list is in the order of the deadlines. */
static struct timer timer;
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

static bool encode(const struct profile *profile, int file, struct error *err)
{
	struct bytes content = pprof_encode(profile);
	bool is_whole = memory_file_fill(file, content, err);
	free(content.data);
	return is_whole;
}

/* The message is empty if all went well. */
static struct error write_file(const struct job *job)
{
	struct error outcome = { "" };
	struct profile *profile = export_profile(job->recording);
	fingerprints_record(profile, binaries_root_of);
	if (job->path ? pprof_write_file(profile, job->path, &outcome)
		      : encode(profile, job->file, &outcome))
		outcome.message[0] = '\0';
	profile_free(profile);
	return outcome;
}

static void finish_job(const struct error *outcome)
{
	struct job *job = TAKE(running);
	const char *failure = outcome->message[0] ? outcome->message : NULL;
	if (job->path)
		job->on_done(job->path, failure);
	else
		job->on_encoded(job->context, failure ? -1 : job->file, failure);
	recording_free(job->recording);
	close_fd(&job->file);
	free(job->path);
	free(job);
}

static void start_jobs(void);

static void read_outcome(void *unused)
{
	(void)unused;
	struct error outcome;
	if (recv(channel.fd, &outcome, sizeof outcome, MSG_WAITALL) != sizeof outcome)
		error_set(&outcome, "the process that was writing %s died",
			  running->path ? running->path : "a profile");
	loop_remove(&channel);
	finish_job(&outcome);
	waitpid(child, NULL, 0);
	child = 0;
	start_jobs();
}

static void start_job(struct job *job)
{
	DL_DELETE(jobs, job);
	running = job;
	if (!is_named(job))
		recording_comment(
			job->recording, "warning",
			"the symboliser was not done in time, so some frames have no names");
	job->file = job->path ? -1 : memory_file_create();
	int fd;
	child = loop_fork(&fd);
	if (child > 0) {
		loop_add(&channel, fd, read_outcome, NULL);
		return;
	}
	/* Without a child, a delay is better than a loss. */
	struct error outcome = write_file(job);
	if (child == 0)
		_exit(send(fd, &outcome, sizeof outcome, 0) != sizeof outcome);
	finish_job(&outcome);
}

static void on_deadline(void *unused)
{
	(void)unused;
	start_jobs();
}

static void start_jobs(void)
{
	while (jobs && child <= 0 &&
	       (is_named(jobs) || jobs->deadline_ns <= clock_ns(CLOCK_MONOTONIC)))
		start_job(jobs);
	if (jobs && child <= 0)
		loop_set_timer(&timer, jobs->deadline_ns, on_deadline, NULL);
}

static int compare_deadlines(const struct job *a, const struct job *b)
{
	return a->deadline_ns > b->deadline_ns ? 1 : -1;
}

static void submit(struct job order)
{
	struct job *job = xmemdup(&order, sizeof order);
	job->unchecked = job->recording->rows;
	DL_INSERT_INORDER(jobs, job, compare_deadlines);
	namer_set_listener(start_jobs);
	namer_feed(true);
}

void writer_submit(struct recording *recording, const char *path, writer_callback *on_done)
{
	submit((struct job){ .recording = recording,
			     .deadline_ns = INT64_MAX,
			     .path = xstrdup(path),
			     .on_done = on_done });
}

void writer_encode(struct recording *recording, int64_t deadline_ns, encoded_callback *on_encoded,
		   void *context)
{
	submit((struct job){ .recording = recording,
			     .deadline_ns = deadline_ns,
			     .on_encoded = on_encoded,
			     .context = context });
}

void writer_hurry(int64_t deadline_ns)
{
	struct job *job;
	DL_FOREACH(jobs, job)
		job->deadline_ns = MIN(job->deadline_ns, deadline_ns);
	start_jobs();
}

bool writer_is_idle(void)
{
	return !jobs && !running;
}
