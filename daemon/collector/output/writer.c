#include "daemon/collector/output/writer.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/event_loop.h"
#include "common/os/memfd.h"
#include "daemon/collector/code/symbolizer.h"
#include "daemon/collector/output/export.h"
#include "formats/profile/fingerprint.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <utlist.h>

enum { MAX_DEATHS = 3 };

struct job {
	struct write_job order;
	int deaths;
	const struct row *unchecked; /* The first row that may still have an unnamed frame. */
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
		const struct wait_tags *tags = &job->unchecked->key.tags;
		if (!wait_object_is_named(tags->awaited))
			return false;
		for (size_t i = 0; i < MOST_HELD; i++)
			if (!wait_object_is_named(tags->held[i]))
				return false;
		for (size_t i = 0; i < stack->depth; i++)
			if (!stack->frames[i]->is_named)
				return false;
	}
	return true;
}

static struct write_result write_file(const struct job *job)
{
	struct write_result result = { .deaths = job->deaths };
	struct profile *profile = export_profile(job->order.recording);
	if (!job->order.skips_fingerprints)
		fingerprints_record(profile, binaries_root_of);
	job->order.deliver(job->order.context, profile, &result);
	profile_free(profile);
	return result;
}

static void finish_job(const struct write_result *result)
{
	struct job *job = TAKE(running);
	job->order.on_done(job->order.context, result);
	recording_free(job->order.recording);
	free(job);
}

static void start_jobs(void);

static void read_outcome(void *unused)
{
	(void)unused;
	struct write_result result;
	bool has_died = recv(channel.fd, &result, sizeof result, MSG_WAITALL) != sizeof result;
	loop_remove(&channel);
	if (has_died) {
		result = (struct write_result){ .deaths = ++running->deaths };
		error_set(&result.failure, "the process that was writing it died, %d times",
			  running->deaths);
	}
	if (has_died && running->deaths < MAX_DEATHS) {
		DL_PREPEND(jobs, running);
		running = NULL;
	} else {
		finish_job(&result);
	}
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
			job->order.recording, "warning",
			"the symbolizer was not done in time, so some frames have no names");
	if (job->order.prepare)
		job->order.prepare(job->order.context);
	int fd;
	child = loop_fork(&fd);
	if (child > 0) {
		loop_add(&channel, fd, read_outcome, NULL);
		return;
	}
	/* Without a child, a delay is better than a loss. */
	struct write_result result = write_file(job);
	if (child == 0)
		_exit(send(fd, &result, sizeof result, 0) != sizeof result);
	finish_job(&result);
}

static void on_deadline(void *unused)
{
	(void)unused;
	start_jobs();
}

static void start_jobs(void)
{
	while (jobs && child <= 0 &&
	       (is_named(jobs) || jobs->order.deadline_ns <= clock_ns(CLOCK_MONOTONIC)))
		start_job(jobs);
	if (jobs && child <= 0)
		loop_set_timer(&timer, jobs->order.deadline_ns, on_deadline, NULL);
}

static int compare_deadlines(const struct job *a, const struct job *b)
{
	return a->order.deadline_ns > b->order.deadline_ns ? 1 : -1;
}

void writer_submit(struct write_job order)
{
	struct job *job = xcalloc(1, sizeof *job);
	*job = (struct job){ .order = order, .unchecked = order.recording->rows };
	DL_INSERT_INORDER(jobs, job, compare_deadlines);
	symbolizer_set_listener(start_jobs);
	symbolizer_send_batch(true);
}

struct encoding {
	int file;
	encoded_callback *on_encoded;
	void *context;
};

/* Only now, since many windows may wait; and anew for each try. */
static void create_file(void *context)
{
	struct encoding *encoding = context;
	close_fd(&encoding->file);
	encoding->file = memory_file_create();
}

static void encode(void *context, const struct profile *profile, struct write_result *result)
{
	const struct encoding *encoding = context;
	struct bytes content = pprof_encode(profile);
	struct error err;
	if (!memory_file_fill(encoding->file, content, &err))
		result->failure = err;
	free(content.data);
}

static void pass_on_file(void *context, const struct write_result *result)
{
	AUTO_FREE struct encoding *encoding = context;
	AUTO_CLOSE int file = encoding->file;
	const char *failure = result->failure.message[0] ? result->failure.message : NULL;
	encoding->on_encoded(encoding->context, failure ? -1 : file, failure);
}

void writer_encode(struct recording *recording, int64_t deadline_ns, encoded_callback *on_encoded,
		   void *context)
{
	struct encoding encoding = { -1, on_encoded, context };
	writer_submit((struct write_job){ .recording = recording,
					  .deadline_ns = deadline_ns,
					  .prepare = create_file,
					  .deliver = encode,
					  .on_done = pass_on_file,
					  .context = xmemdup(&encoding, sizeof encoding) });
}

void writer_hurry(int64_t deadline_ns)
{
	struct job *job;
	DL_FOREACH(jobs, job)
		job->order.deadline_ns = MIN(job->order.deadline_ns, deadline_ns);
	start_jobs();
}

bool writer_is_idle(void)
{
	return !jobs && !running;
}
