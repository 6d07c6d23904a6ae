#include "daemon/collector/code/symbolizer.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/event_loop.h"
#include "common/os/fd_passing.h"
#include "common/os/root.h"
#include "daemon/collector/code/symbolizer_process.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* Each request wakes two processes. A brief run needs its names soon; a long one can let more
 * gather, for a share of its length so far. */
enum { GATHERING_DIVISOR = 8 };
#define SHORTEST_GATHERING_NS (25 * MILLISECOND_NS)
#define LONGEST_GATHERING_NS (500 * MILLISECOND_NS)
#define MAX_BATCH_NS (300 * SECOND_NS) /* A download from debuginfod may take long. */

static struct watch channel = { .fd = -1 };
static pid_t worker;
static void (*listener)(void);
static ARRAY(uint64_t) forgotten;

/* The binary in hand, and its frames that were unnamed when its turn came. */
static struct binary *binary;
static ARRAY(struct frame *) frames;
static size_t frames_done, frames_asked;
static int64_t first_fed_ns, gathered_ns, asked_ns;
static size_t binaries_due; /* Of those that wait, so many are dealt with before the next pause. */
static ARRAY(char) reply;

void symbolizer_set_listener(void (*on_progress)(void))
{
	listener = on_progress;
}

void symbolizer_stop(void)
{
	if (worker <= 0)
		return;
	loop_remove(&channel);
	kill(worker, SIGKILL);
	waitpid(worker, NULL, 0);
	worker = 0;
	reply.count = forgotten.count = 0;
}

void symbolizer_forget(const struct binary *gone)
{
	if (worker > 0 && !gone->is_generated)
		ARRAY_PUSH(forgotten, gone->serial);
}

static void mark_named(size_t count)
{
	for (; count > 0; count--)
		frames.items[frames_done++]->is_named = true;
	frames_asked = 0;
}

static void give_up_on_binary(const char *problem)
{
	binary_set_problem(binary, problem);
	binary->is_unreadable = true;
	mark_named(frames.count - frames_done);
}

struct fields {
	const char *at, *end;
};

static const char *next_field(struct fields *fields)
{
	const char *field = fields->at, *nul = memchr(field, '\0', fields->end - field);
	fields->at = nul ? nul + 1 : fields->end;
	return nul ? field : "";
}

static char *next_text(struct fields *fields)
{
	const char *field = next_field(fields);
	return *field ? xstrdup(field) : NULL;
}

static void take_names(struct frame *frame, struct fields *fields)
{
	for (int left = atoi(next_field(fields)); left > 0 && fields->at < fields->end; left--) {
		struct source_name name;
		name.function = next_text(fields);
		name.signature = next_text(fields);
		name.linkage_name = next_text(fields);
		name.file = next_text(fields);
		name.line = strtoul(next_field(fields), NULL, 10);
		name.start_line = strtoul(next_field(fields), NULL, 10);
		ARRAY_PUSH(frame->names, name);
	}
}

static void take_reply(struct fields fields)
{
	if (binary_is_intact(binary)) { /* Else they may have come from what overwrote it. */
		for (size_t i = 0; i < frames_asked; i++)
			take_names(frames.items[frames_done + i], &fields);
		const char *problem = next_field(&fields);
		if (*problem)
			binary_set_problem(binary, problem);
	}
	mark_named(frames_asked);
	reply.count = 0;
}

static void go_on(void);

static void read_reply(void *unused)
{
	(void)unused;
	enum { CHUNK = 64 * 1024 };
	reply.items = array_make_room(reply.items, &reply.capacity, reply.count + CHUNK, 1);
	ssize_t size = recv(channel.fd, reply.items + reply.count, CHUNK, MSG_DONTWAIT);
	if (size < 0 && errno == EAGAIN)
		return;
	reply.count += MAX(size, 0);
	uint32_t length = UINT32_MAX;
	if (reply.count >= sizeof length)
		memcpy(&length, reply.items, sizeof length);
	if (size <= 0) {
		symbolizer_stop();
		if (frames_asked)
			give_up_on_binary("the symbolizer died while reading it, so it may be "
					  "damaged, and its frames have no names");
	} else if (reply.count >= sizeof length + length) {
		take_reply(
			(struct fields){ reply.items + sizeof length, reply.items + reply.count });
	} else {
		return;
	}
	go_on();
}

static bool start_worker(void)
{
	int fd;
	worker = loop_fork(&fd);
	if (worker == 0)
		symbolizer_work(fd);
	if (worker > 0)
		loop_add(&channel, fd, read_reply, NULL);
	return worker > 0;
}

/* The kernel limits the descriptors that are on their way for all of a user's programs together.
 * False if that stands in the way for now. */
static bool ask(void)
{
	static struct symbolizer_request request;
	enum { FORGOTTEN_PER_BATCH = 4 }; /* All must fit in the socket's buffer. */
	request.count = 0;
	for (int i = 0; i < FORGOTTEN_PER_BATCH && forgotten.count; i++) {
		request.serial = forgotten.items[--forgotten.count];
		send_with_fd(channel.fd, &request, sizeof request, -1);
	}
	request.serial = binary->serial;
	request.count = SYMBOLIZER_ROOT;
	if (binary->root != OWN_ROOT &&
	    !send_with_fd(channel.fd, &request, sizeof request, binary->root) &&
	    errno == ETOOMANYREFS)
		return false;
	request.count = frames_asked = MIN(frames.count - frames_done, SYMBOLIZER_BATCH);
	for (size_t i = 0; i < frames_asked; i++) {
		const struct frame *frame = frames.items[frames_done + i];
		request.addresses[i] =
			frame->address | (frame->kind == FRAME_VARIABLE ? SYMBOLIZER_VARIABLE : 0);
	}
	snprintf(request.path, sizeof request.path, "%s", binary->path);
	asked_ns = clock_ns(CLOCK_MONOTONIC);
	if (send_with_fd(channel.fd, &request, sizeof request, binary->fd))
		return true;
	if (errno == ETOOMANYREFS)
		frames_asked = 0;
	else
		kill(worker, SIGKILL);
	return frames_asked;
}

static bool take_next_binary(void)
{
	binary_release(binary);
	frames.count = frames_done = 0;
	binary = binaries_due ? binaries_take_unnamed() : NULL;
	if (!binary)
		return false;
	binaries_due--;
	ARRAY_FOREACH(frame, binary->unnamed)
		ARRAY_PUSH(frames, *frame);
	binary->unnamed.count = 0;
	return true;
}

static void go_on(void)
{
	while (!frames_asked && (frames_done < frames.count || take_next_binary())) {
		if (binary->is_unreadable || !binary_is_intact(binary))
			mark_named(frames.count - frames_done);
		else if (worker <= 0 && !start_worker())
			give_up_on_binary(
				"the symbolizer could not be started, so its frames have no names");
		else if (!ask())
			break;
	}
	if (listener)
		listener();
}

void symbolizer_send_batch(bool urgent)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	first_fed_ns = first_fed_ns ? first_fed_ns : now_ns;
	if (frames_asked && now_ns - asked_ns > MAX_BATCH_NS)
		kill(worker, SIGKILL);
	int64_t gathering_ns =
		MIN((now_ns - first_fed_ns) / GATHERING_DIVISOR, LONGEST_GATHERING_NS);
	if (!urgent && now_ns - gathered_ns < MAX(gathering_ns, SHORTEST_GATHERING_NS))
		return;
	binaries_due = binaries_count_unnamed();
	gathered_ns = binaries_due ? now_ns : gathered_ns;
	go_on();
}
