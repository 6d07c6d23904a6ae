/* Two subprocesses do the work. The keeper puts windows into the spool and tidies it; it never
 * waits for the sender, which may be waiting for the server. */
#include "daemon/service/push/push.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/event_loop.h"
#include "common/os/faults.h"
#include "common/os/log.h"
#include "common/os/open_file.h"
#include "common/os/subprocess.h"
#include "daemon/service/metrics.h"
#include "daemon/service/push/sender.h"
#include "daemon/service/push/spool.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#define FIRST_BACK_OFF_NS (SECOND_NS / 2)
#define LAST_BACK_OFF_NS (300 * SECOND_NS)
#define DISK_RETRY_NS (5 * SECOND_NS)
/* At the shutdown: how long requests still start, and how long the last one then has. */
#define LAST_CALL_NS SECOND_NS
#define GRACE_NS SECOND_NS

enum { SPOOL_BYTES = 256 << 20, LEAST_SPOOL_BYTES = 1 << 20 };
enum { QUEUE_WINDOWS = 2048, QUEUE_BYTES = 128 << 20 }; /* In memory, on the way to the spool. */
enum { QUEUE_WINDOWS_WITHOUT_DISK = 128 };		/* Each takes a descriptor. */

static struct {
	char *store; /* NULL while pushing is off. */
	struct push_target target;
	int64_t spool_bytes;
	ARRAY(struct window) queue;
	int64_t queue_bytes, waiting;

	struct subprocess *keeper;
	bool wants_tidying, has_disk_trouble;
	struct timer disk_retry;

	struct subprocess *sender;
	int stop; /* An eventfd, while there is a sender. */
	bool is_backing_off;
	int64_t back_off_ns; /* 0 while the server works. */
	struct timer end_of_back_off;

	enum { RUNNING, CLOSING, LAST_REQUEST, CLOSED } phase;
	struct timer next_phase;
} push = { .stop = -1 };

static void advance(void);

static void set_timer(struct timer *timer, int64_t delay_ns, void (*on_due)(void *unused))
{
	loop_set_timer(timer, clock_ns(CLOCK_MONOTONIC) + delay_ns, on_due, NULL);
}

static void abandon(int64_t count, const char *why)
{
	metrics_count(COUNTER_PUSHES_ABANDONED, count);
	if (count > 0)
		log_trouble("gave up pushing a window: %s", why);
}

static int64_t size_of(int file)
{
	struct stat status;
	return fstat(file, &status) == 0 ? status.st_size : 0;
}

static void drop_from_queue(size_t count)
{
	for (size_t i = 0; i < count; i++) {
		push.queue_bytes -= size_of(push.queue.items[i].file);
		close(push.queue.items[i].file);
		free(push.queue.items[i].service);
	}
	push.queue.count -= count;
	if (count)
		memmove(push.queue.items, push.queue.items + count,
			push.queue.count * sizeof *push.queue.items);
}

struct keeping {
	size_t added;
	struct spool_census census;
};

static bool keep_spool(void *unused, int output, struct error *err)
{
	(void)unused;
	if (!spool_enter(push.store, err))
		return false;
	struct keeping keeping = { 0 };
	while (keeping.added < push.queue.count && spool_add(&push.queue.items[keeping.added], err))
		keeping.added++;
	keeping.census = spool_tidy(push.spool_bytes);
	return open_file_write(output, &keeping, sizeof keeping, err) &&
	       keeping.added == push.queue.count;
}

static void retry_disk(void *unused)
{
	(void)unused;
	push.has_disk_trouble = false;
	push.wants_tidying = true;
	advance();
}

static void on_spool_kept(void *unused, int output, const char *failure)
{
	(void)unused;
	push.keeper = NULL;
	struct keeping keeping;
	if (pread(output, &keeping, sizeof keeping, 0) == sizeof keeping) {
		drop_from_queue(keeping.added);
		push.waiting = keeping.census.waiting;
		abandon(keeping.census.untimely, "Pyroscope takes only those of the last hour");
		abandon(keeping.census.evicted, "too many are waiting");
	}
	if (failure) {
		log_trouble("cannot keep windows for pushing: %s", failure);
		push.has_disk_trouble = true;
		set_timer(&push.disk_retry, DISK_RETRY_NS, retry_disk);
	}
	advance();
}

static void start_keeper(void)
{
	AUTO_FREE int *files = xcalloc(push.queue.count, sizeof *files);
	for (size_t i = 0; i < push.queue.count; i++)
		files[i] = push.queue.items[i].file;
	push.wants_tidying = false;
	push.keeper = subprocess_start(&(struct subprocess_order){ .user = user_self(),
								   .work = keep_spool,
								   .on_done = on_spool_kept,
								   .fds = files,
								   .fd_count = push.queue.count });
}

static bool send_round(void *unused, int output, struct error *err)
{
	(void)unused;
	struct push_round round = { 0 };
	bool ok = push_send_round(push.store, &push.target, push.stop, &round, err);
	return open_file_write(output, &round, sizeof round, err) && ok;
}

static void end_back_off(void *unused)
{
	(void)unused;
	push.is_backing_off = false;
	advance();
}

/* A random quarter more keeps a fleet from coming back all at once. */
static void back_off(int64_t at_least_ns)
{
	push.back_off_ns = MIN(MAX(2 * push.back_off_ns, FIRST_BACK_OFF_NS), LAST_BACK_OFF_NS);
	int64_t spread_ns = (int64_t)(scramble(clock_ns(CLOCK_MONOTONIC)) % (push.back_off_ns / 4));
	push.is_backing_off = true;
	set_timer(&push.end_of_back_off,
		  MIN(MAX(push.back_off_ns + spread_ns, at_least_ns), LAST_BACK_OFF_NS),
		  end_back_off);
}

static void on_round_sent(void *unused, int output, const char *failure)
{
	(void)unused;
	bool was_stopped = eventfd_read(push.stop, &(eventfd_t){ 0 }) == 0;
	push.sender = NULL;
	close_fd(&push.stop);
	struct push_round round;
	if (pread(output, &round, sizeof round, 0) != sizeof round)
		round = (struct push_round){ 0 };
	round.last_loss.message[sizeof round.last_loss.message - 1] = '\0';

	if (round.parts_accepted && push.back_off_ns && !failure)
		log_line("pushing to %s works again", push.target.shown);
	metrics_count(COUNTER_WINDOWS_PUSHED, round.windows_pushed);
	metrics_count(COUNTER_PUSH_FAILURES, round.failed_requests);
	abandon(round.windows_abandoned, round.last_loss.message);
	if (failure && !push.back_off_ns)
		log_line("cannot push to %s, so windows wait on disk: %s", push.target.shown,
			 failure);
	if (round.parts_accepted || !failure)
		push.back_off_ns = 0;
	if (failure && !was_stopped)
		back_off(round.retry_after_ns);
	push.wants_tidying = true;
	advance();
}

static void start_sender(void)
{
	push.stop = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (push.stop < 0) {
		back_off(0);
		return;
	}
	push.sender = subprocess_start(&(struct subprocess_order){ .user = user_self(),
								   .work = send_round,
								   .on_done = on_round_sent,
								   .fds = &push.stop,
								   .fd_count = 1 });
}

/* It ends after the request that is under way, whose answer tells whether to send that again. */
static void stop_sender(void)
{
	if (push.sender)
		eventfd_write(push.stop, 1);
}

static void advance(void)
{
	metrics_set(GAUGE_UNSENT, push.waiting + (int64_t)push.queue.count);
	/* After a round, `waiting` is out of date until the keeper has counted again. */
	if (!push.sender && push.waiting && !push.is_backing_off && push.phase <= CLOSING &&
	    !push.keeper && !push.wants_tidying)
		start_sender();
	if (!push.keeper && !push.has_disk_trouble && (push.queue.count || push.wants_tidying))
		start_keeper();
}

static void enter_next_phase(void *unused)
{
	(void)unused;
	stop_sender();
	if (++push.phase == LAST_REQUEST)
		set_timer(&push.next_phase, GRACE_NS, enter_next_phase);
}

bool push_configure(const struct config *config, struct error *err)
{
	if (!config->push_url) {
		push_close();
		return true;
	}
	AUTO(push_target_free) struct push_target target = { 0 };
	if (!push_target_read(config, &target, err))
		return false;
	if (!push.store || strcmp(target.shown, push.target.shown) != 0)
		log_line("pushing to %s", target.shown);
	struct push_target earlier = push.target;
	push.target = target;
	target = earlier;
	free(push.store);
	push.store = xstrdup(config->folder);
	push.spool_bytes =
		MAX(MIN(config->keep_bytes ?: SPOOL_BYTES, SPOOL_BYTES), LEAST_SPOOL_BYTES);

	stop_sender();
	loop_cancel_timer(&push.end_of_back_off);
	push.is_backing_off = false;
	push.back_off_ns = 0;
	retry_disk(NULL);
	return true;
}

void push_window(const struct window *window)
{
	if (!push.store)
		return;
	AUTO_CLOSE int file = fcntl(window->file, F_DUPFD_CLOEXEC, 0);
	size_t room = push.has_disk_trouble ? QUEUE_WINDOWS_WITHOUT_DISK : QUEUE_WINDOWS;
	if (push.queue.count >= room || push.queue_bytes > QUEUE_BYTES || file < 0 ||
	    descriptors_are_short(file, SPARE_FOR_FILES)) {
		abandon(1, "there is no room for it to wait");
		return;
	}
	struct window copy = *window;
	copy.file = take_fd(&file);
	copy.service = xstrdup(window->service);
	ARRAY_PUSH(push.queue, copy);
	push.queue_bytes += size_of(copy.file);
	advance();
}

bool push_is_spooling(void)
{
	if (push.store && push.phase == RUNNING) {
		push.phase = CLOSING;
		set_timer(&push.next_phase, LAST_CALL_NS, enter_next_phase);
	}
	return push.keeper || (push.sender && push.phase != CLOSED);
}

void push_close(void)
{
	if (push.keeper)
		subprocess_cancel(push.keeper);
	if (push.sender)
		subprocess_cancel(push.sender);
	if (push.waiting)
		log_line("%" PRId64 " unsent window%s in %s/.push", push.waiting,
			 push.waiting == 1 ? " stays" : "s stay", push.store);
	abandon((int64_t)push.queue.count, "it was not on disk when pushing ended");
	drop_from_queue(push.queue.count);
	free(push.queue.items);
	free(push.store);
	push_target_free(&push.target);
	close_fd(&push.stop);
	loop_cancel_timer(&push.disk_retry);
	loop_cancel_timer(&push.end_of_back_off);
	loop_cancel_timer(&push.next_phase);
	metrics_set(GAUGE_UNSENT, 0);
	push = (__typeof__(push)){ .stop = -1 };
}
