#include "daemon/service/store/summing.h"

#include "analysis/waits/sum.h"
#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/event_loop.h"
#include "common/os/log.h"
#include "common/os/open_file.h"
#include "common/os/subprocess.h"
#include "common/text.h"
#include "daemon/service/metrics.h"
#include "daemon/service/profile_file.h"
#include "daemon/service/store/reader.h"
#include "daemon/service/store/store.h"
#include "formats/profile/limits.h"

#include <string.h>
#include <sys/stat.h>

#define TIMEOUT_NS (900 * SECOND_NS) /* A reader is its user's, who may stop it. */
#define RETRY_NS (3600 * SECOND_NS)

static struct {
	char *folder;
	struct sweep_limits limits;
	struct bytes jobs;
	void (*on_done)(bool has_made_any);
	bool has_made_any, began_with_room;

	/* The job in hand. */
	uid_t uid;
	const char *path, *windows, *next;
	int sum; /* Once it has been made. */
	int64_t size;
	struct subprocess *subprocess;
	struct timer deadline;
} run = { .sum = -1 };

static struct key_set failures;
static int64_t failures_since_ns;

const struct key_set *summing_failures(void)
{
	if (clock_ns(CLOCK_MONOTONIC) - failures_since_ns > RETRY_NS) {
		failures_since_ns = clock_ns(CLOCK_MONOTONIC);
		key_set_free(&failures);
		failures = (struct key_set){ 0 };
	}
	return &failures;
}

/* Writes nothing if a window has expired meanwhile, as the name would then be wrong. */
static bool make_sum(void *unused, int output, struct error *err)
{
	(void)unused;
	AUTO(store_reader_stop)
	struct store_reader reader = { .folder = run.folder, .owner = run.uid };
	for (const char *path = run.windows; *path; path = next_string(path))
		ARRAY_PUSH(reader.windows, (struct listed_file){ (char *)path, true, true, false });
	if (!store_reader_start(&reader, err))
		return false;
	const struct file_choice choice = { .sum_up = sum_of_window };
	AUTO(provenance_free) struct provenance provenance = { 0 };
	AUTO(loader_release) struct loader *loader = loader_create(&choice, &provenance);
	store_reader_add_sums(&reader, loader);
	for (size_t i = 0; i < reader.windows.count; i++) {
		const struct listed_file *file = &reader.windows.items[i];
		AUTO(profile_release) struct profile *window = NULL;
		if (!file->is_summed && (!store_reader_read(&reader, i, &window, err) ||
					 (window && !loader_add(loader, file, &window, err))))
			return error_prefix(err, "%s", file->path);
	}
	AUTO(profile_release) struct profile *sum = loader_finish(loader);
	return provenance.files.count != reader.windows.count ||
	       profile_file_write(output, sum, err);
}

static bool store_sum(void *unused, int output, struct error *err)
{
	(void)unused;
	(void)output;
	struct bytes content = { 0 };
	bool is_stored = open_file_read(run.sum, 0, LIMIT_FILE_MIB, &content, err) &&
			 store_write_sum(run.folder, run.path, store_user(run.uid), content, err);
	free(content.data);
	return is_stored;
}

void summing_stop(void)
{
	if (run.subprocess)
		subprocess_cancel(TAKE(run.subprocess));
	loop_cancel_timer(&run.deadline);
	close_fd(&run.sum);
	free(TAKE(run.jobs.data));
	free(TAKE(run.folder));
}

static void start_job(void);

static void end_job(const char *failure, bool is_made)
{
	run.subprocess = NULL;
	close_fd(&run.sum);
	run.has_made_any |= is_made;
	if (!is_made)
		key_set_add(&failures, run.path, strlen(run.path));
	if (failure)
		log_trouble("cannot make the sum %s, so reports read its windows: %s", run.path,
			    failure);
	start_job();
}

static void on_stored(void *unused, int output, const char *failure)
{
	(void)unused;
	(void)output;
	if (!failure)
		metrics_set(GAUGE_STORED_BYTES, metrics_gauge(GAUGE_STORED_BYTES) + run.size);
	end_job(failure, !failure);
}

static void on_made(void *unused, int output, const char *failure)
{
	(void)unused;
	struct stat file;
	run.size = !failure && fstat(output, &file) == 0 ? file.st_size : 0;
	bool fits = !run.began_with_room || !run.limits.bytes ||
		    metrics_gauge(GAUGE_STORED_BYTES) + run.size <= run.limits.bytes;
	if (!run.size || !fits) {
		end_job(failure, false);
		return;
	}
	run.sum = dup(output);
	run.subprocess = subprocess_start(&(struct subprocess_order){ .user = user_self(),
								      .work = store_sum,
								      .on_done = on_stored,
								      .fds = &run.sum,
								      .fd_count = 1 });
}

static void give_up(void *unused)
{
	(void)unused;
	subprocess_cancel(run.subprocess);
	end_job("it took too long", false);
}

static void start_job(void)
{
	bool has_room = sweep_has_room(metrics_gauge(GAUGE_STORED_BYTES), run.limits);
	if (run.next == (const char *)run.jobs.data + run.jobs.size ||
	    (run.began_with_room && !has_room)) {
		summing_stop();
		run.on_done(run.has_made_any);
		return;
	}
	run.uid = strtoul(run.next, NULL, 10);
	run.path = next_string(run.next);
	run.windows = run.next = next_string(run.path);
	while (*run.next)
		run.next = next_string(run.next);
	run.next++;
	run.subprocess = subprocess_start(&(struct subprocess_order){
		.user = user_self(), .work = make_sum, .on_done = on_made, .gives_way = true });
	loop_set_timer(&run.deadline, clock_ns(CLOCK_MONOTONIC) + TIMEOUT_NS, give_up, NULL);
}

void summing_start(const char *folder, struct sweep_limits limits, struct bytes jobs,
		   void (*on_done)(bool has_made_any))
{
	run.folder = xstrdup(folder);
	run.limits = limits;
	run.jobs = jobs;
	run.next = (const char *)jobs.data;
	run.on_done = on_done;
	run.has_made_any = false;
	run.began_with_room = sweep_has_room(metrics_gauge(GAUGE_STORED_BYTES), limits);
	start_job();
}

bool summing_is_idle(void)
{
	return !run.folder;
}
