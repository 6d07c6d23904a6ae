#include "daemon/service/store/write_queue.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/hash_table.h"
#include "common/memory.h"
#include "common/os/event_loop.h"
#include "common/os/log.h"
#include "common/os/memfd.h"
#include "common/os/subprocess.h"
#include "daemon/service/metrics.h"
#include "daemon/service/store/retention.h"
#include "daemon/service/store/store.h"

#include <utlist.h>

enum { MAX_WAITING = 4096, MAX_WAITING_BYTES = 64 << 20 };
#define FIRST_PAUSE_NS SECOND_NS
#define LONGEST_PAUSE_NS (30 * SECOND_NS)
/* Each try is a process, and thousands of windows may wait for a full disk. */
#define REST_AFTER_FAILURE_NS (250 * MILLISECOND_NS)

struct unwritten {
	struct window window; /* Without its file. */
	struct bytes content;
	int64_t due_ns, pause_ns; /* The first is 0 until it has been tried. */
	struct unwritten *prev, *next;
};

/* One user's. Each has a writer of its own, so that nobody waits for another's. */
struct queue {
	uid_t uid;
	struct unwritten *waiting, *writing; /* The oldest first. */
	struct subprocess *writer;
	size_t count, bytes;
	int64_t rest_end_ns; /* Until then, only new windows are tried. */
	struct timer timer;
	UT_hash_handle hh;
};

static char *store;
static struct queue *queues;
static bool is_finishing;

void write_queue_configure(const char *folder)
{
	free(store);
	store = xstrdup(folder);
}

static void discard(struct queue *queue, struct unwritten *unwritten)
{
	DL_DELETE(queue->waiting, unwritten);
	queue->count--;
	queue->bytes -= unwritten->content.size;
	metrics_set(GAUGE_UNWRITTEN, metrics_gauge(GAUGE_UNWRITTEN) - 1);
	free(unwritten->content.data);
	free(unwritten->window.service);
	free(unwritten);
}

static void count_loss(const struct window *window, const char *reason)
{
	metrics_count(COUNTER_WINDOWS_LOST, 1);
	log_trouble("lost a window of %s: %s", window->service, reason);
}

static bool write_window(void *context, int output, struct error *err)
{
	(void)output;
	const struct unwritten *unwritten = ((struct queue *)context)->writing;
	return store_write(store, &unwritten->window, unwritten->content, err);
}

static void go_on(void *context);

static void on_written(void *context, int output, const char *failure)
{
	(void)output;
	struct queue *queue = context;
	struct unwritten *unwritten = TAKE(queue->writing);
	queue->rest_end_ns = failure ? clock_ns(CLOCK_MONOTONIC) + REST_AFTER_FAILURE_NS : 0;
	metrics_count(failure ? COUNTER_WRITE_FAILURES : COUNTER_WINDOWS_WRITTEN, 1);
	if (failure && !is_finishing) {
		log_trouble("%s; the window of %s waits in memory", failure,
			    unwritten->window.service);
		unwritten->due_ns = clock_ns(CLOCK_MONOTONIC) + unwritten->pause_ns;
		unwritten->pause_ns = MIN(2 * unwritten->pause_ns, LONGEST_PAUSE_NS);
	} else if (failure) {
		count_loss(&unwritten->window, failure);
		discard(queue, unwritten);
	} else {
		retention_note_file((int64_t)unwritten->content.size);
		discard(queue, unwritten);
	}
	go_on(queue);
}

/* May free the queue. */
static void go_on(void *context)
{
	struct queue *queue = context;
	if (queue->writing)
		return;
	loop_cancel_timer(&queue->timer);
	struct unwritten *first = queue->waiting, *other;
	DL_FOREACH(queue->waiting, other)
		if (other->due_ns < first->due_ns)
			first = other;
	if (!first) {
		HASH_DEL(queues, queue);
		free(queue);
		return;
	}
	int64_t due_ns = first->due_ns ? MAX(first->due_ns, queue->rest_end_ns) : 0;
	if (!is_finishing && due_ns > clock_ns(CLOCK_MONOTONIC)) {
		loop_set_timer(&queue->timer, due_ns, go_on, queue);
	} else {
		queue->writing = first;
		queue->writer = subprocess_start(&(struct subprocess_order){ .user = user_self(),
									     .work = write_window,
									     .on_done = on_written,
									     .context = queue });
	}
}

static struct queue *queue_of(uid_t uid)
{
	struct queue *queue;
	HASH_FIND(hh, queues, &uid, sizeof uid, queue);
	if (!queue) {
		queue = xcalloc(1, sizeof *queue);
		queue->uid = uid;
		HASH_ADD(hh, queues, uid, sizeof uid, queue);
	}
	return queue;
}

static void make_room(struct queue *queue, size_t size)
{
	struct unwritten *oldest, *next;
	DL_FOREACH_SAFE(queue->waiting, oldest, next) {
		if (queue->count < MAX_WAITING && queue->bytes + size <= MAX_WAITING_BYTES)
			return;
		if (oldest != queue->writing) {
			count_loss(&oldest->window, "too many wait to be written");
			discard(queue, oldest);
		}
	}
}

void write_queue_add(const struct window *window)
{
	struct unwritten added = { .window = *window, .pause_ns = FIRST_PAUSE_NS };
	struct error err;
	if (!memory_file_read(window->file, &added.content, &err)) {
		count_loss(window, err.message);
		return;
	}
	added.window.service = xstrdup(window->service);
	added.window.file = -1;
	struct queue *queue = queue_of(window->user.uid);
	make_room(queue, added.content.size);
	struct unwritten *unwritten = xmemdup(&added, sizeof added);
	DL_APPEND(queue->waiting, unwritten);
	queue->count++;
	queue->bytes += added.content.size;
	metrics_set(GAUGE_UNWRITTEN, metrics_gauge(GAUGE_UNWRITTEN) + 1);
	go_on(queue);
}

void write_queue_finish(void)
{
	is_finishing = true;
	struct queue *queue, *next;
	HASH_ITER(hh, queues, queue, next) {
		if (queue->writing)
			subprocess_resume(queue->writer);
		go_on(queue);
	}
}

bool write_queue_is_idle(void)
{
	return !queues;
}
