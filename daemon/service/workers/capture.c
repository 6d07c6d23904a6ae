#include "daemon/service/workers/capture.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/memfd.h"

#include <fcntl.h>
#include <utlist.h>

#define MAX_DELAY_NS (2300 * MILLISECOND_NS)

struct capture {
	uint64_t id;
	char *service;
	capture_done *on_done;
	void *context;
	bool has_ended, wants_past_heap;
	worker_set awaited;
	ARRAY(int) files;
	struct error warning;
	struct timer timer;
	struct capture *prev, *next;
};

static struct capture *captures;

static void note_missing(struct capture *capture, const struct worker *worker, const char *reason)
{
	error_set(&capture->warning, "the processes of user %u are missing: %s",
		  worker_user(worker).uid, reason);
}

static void begin_in(struct capture *capture, struct worker *worker)
{
	if (worker_tell(worker, (struct message){ MESSAGE_BEGIN_CAPTURE, capture->id,
						  .is_for_one_service = capture->service,
						  .wants_past_heap = capture->wants_past_heap,
						  .text = capture->service }))
		ARRAY_PUSH(capture->awaited, worker);
	else
		note_missing(capture, worker, "their worker does not answer");
}

static void tell_workers(const struct capture *capture, enum message_type type)
{
	ARRAY_FOREACH(worker, capture->awaited)
		worker_tell(*worker, (struct message){ type, .id = capture->id });
}

static void free_capture(struct capture *capture)
{
	DL_DELETE(captures, capture);
	loop_cancel_timer(&capture->timer);
	ARRAY_FOREACH(file, capture->files)
		close(*file);
	free(capture->files.items);
	free(capture->awaited.items);
	free(capture->service);
	free(capture);
}

static void finish(void *context)
{
	struct capture *capture = context;
	ARRAY_FOREACH(worker, capture->awaited)
		note_missing(capture, *worker, "their worker did not answer in time");
	capture->on_done(capture->context, capture->files.items, capture->files.count,
			 capture->warning.message[0] ? capture->warning.message : NULL);
	free_capture(capture);
}

static void finish_if_complete(struct capture *capture)
{
	if (capture->has_ended && !capture->awaited.count)
		loop_set_timer(&capture->timer, 0, finish, capture);
}

static void end(void *context)
{
	struct capture *capture = context;
	capture->has_ended = true;
	tell_workers(capture, MESSAGE_END_CAPTURE);
	loop_set_timer(&capture->timer, clock_ns(CLOCK_MONOTONIC) + MAX_DELAY_NS, finish, capture);
	finish_if_complete(capture);
}

struct capture *capture_start(const char *service, int64_t duration_ns, capture_done *on_done,
			      void *context)
{
	static uint64_t last_id;
	struct capture *capture = xcalloc(1, sizeof *capture);
	capture->id = ++last_id;
	capture->service = service ? xstrdup(service) : NULL;
	capture->wants_past_heap = !duration_ns;
	capture->on_done = on_done;
	capture->context = context;
	DL_APPEND(captures, capture);
	for (struct worker *worker = NULL; (worker = workers_next(worker));)
		begin_in(capture, worker);
	loop_set_timer(&capture->timer, clock_ns(CLOCK_MONOTONIC) + duration_ns, end, capture);
	return capture;
}

void capture_cancel(struct capture *capture)
{
	tell_workers(capture, MESSAGE_CANCEL_CAPTURE);
	free_capture(capture);
}

void capture_admit(struct worker *worker)
{
	struct capture *capture;
	DL_FOREACH(captures, capture)
		if (!capture->has_ended)
			begin_in(capture, worker);
}

void capture_take(struct worker *worker, const struct message *message, int file)
{
	struct capture *capture;
	DL_SEARCH_SCALAR(captures, capture, id, message->id);
	if (!capture || !worker_set_remove(&capture->awaited, worker))
		return;
	int kept = memory_file_is_sealed(file) ? fcntl(file, F_DUPFD_CLOEXEC, 0) : -1;
	if (kept >= 0)
		ARRAY_PUSH(capture->files, kept);
	else if (file >= 0 || *message->text)
		note_missing(capture, worker,
			     file >= 0 ? "their file cannot be kept" : message->text);
	finish_if_complete(capture);
}

void capture_forget(struct worker *worker)
{
	struct capture *capture;
	DL_FOREACH(captures, capture) {
		if (worker_set_remove(&capture->awaited, worker)) {
			note_missing(capture, worker, "their worker has ended");
			finish_if_complete(capture);
		}
	}
}
