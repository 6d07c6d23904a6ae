#include "daemon/service/store/retention.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/event_loop.h"
#include "common/os/log.h"
#include "common/os/open_file.h"
#include "common/os/subprocess.h"
#include "daemon/service/metrics.h"
#include "daemon/service/store/summing.h"

#include <errno.h>

/* A sweep reads every name in the store, so a large store is swept more rarely. */
enum { REST_PER_SWEEP = 200, REST_PER_URGENT_SWEEP = 10 };
#define SHORTEST_REST_NS SECOND_NS
#define IDLE_REST_NS (60 * SECOND_NS)
#define LATEST_WRITE_NS (60 * SECOND_NS) /* From a window's end until it is in the store. */
enum { MOST_JOBS_MIB = 256 };

static struct sweep_limits limits;
static char *store;
static struct timer timer;
static struct subprocess *subprocess;
static struct sweep_result added; /* Since the last sweep began. */
static int64_t window_ns, began_ns, ended_ns, took_ns;
static bool is_finishing, is_stale, wants_jobs, has_more_jobs;

static bool is_too_large(void)
{
	return added.files && limits.bytes && metrics_gauge(GAUGE_STORED_BYTES) > limits.bytes;
}

static bool sweep(void *unused, int output, struct error *err)
{
	(void)unused;
	int64_t now_unix_ns = clock_ns(CLOCK_REALTIME);
	struct sum_wishes wishes = { 0, wants_jobs ? now_unix_ns - window_ns - LATEST_WRITE_NS : 0,
				     summing_failures() };
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *jobs = open_memstream(&text, &size);
	if (!jobs)
		return error_from_errno(err, errno, "cannot list the sums");
	struct sweep_result result = sweep_store(store, limits, now_unix_ns, wishes, jobs);
	return (fclose(jobs) == 0 || error_from_errno(err, errno, "cannot list the sums")) &&
	       open_file_write(output, &result, sizeof result, err) &&
	       open_file_write(output, text, size, err);
}

static void plan(void);

static void on_summed(bool has_made_any)
{
	is_stale |= has_made_any && has_more_jobs;
	plan();
}

static void take_jobs(int output, const struct sweep_result *result)
{
	struct bytes jobs = { 0 };
	struct error unused;
	if (!wants_jobs || is_finishing ||
	    !open_file_read(output, sizeof *result, MOST_JOBS_MIB, &jobs, &unused))
		return;
	has_more_jobs = result->has_more_jobs;
	summing_start(store, limits, jobs, on_summed);
}

static void on_swept(void *unused, int output, const char *failure)
{
	(void)unused;
	subprocess = NULL;
	ended_ns = clock_ns(CLOCK_MONOTONIC);
	took_ns = ended_ns - began_ns;
	struct sweep_result result;
	if (failure || read(output, &result, sizeof result) != sizeof result) {
		log_trouble("cannot look for old windows: %s", failure ? failure : "no answer");
	} else {
		if (result.undeletable)
			log_trouble("cannot delete %lld old windows in %s",
				    (long long)result.undeletable, store);
		metrics_count(COUNTER_WINDOWS_DELETED, result.deleted);
		/* The sweep may have seen what was added meanwhile; the next one puts that right.
		 */
		metrics_set(GAUGE_STORED_FILES, result.files + added.files);
		metrics_set(GAUGE_STORED_BYTES, result.bytes + added.bytes);
		take_jobs(output, &result);
	}
	plan();
}

static void start(void *unused)
{
	(void)unused;
	added = (struct sweep_result){ 0 };
	is_stale = false;
	wants_jobs = summing_is_idle();
	began_ns = clock_ns(CLOCK_MONOTONIC);
	subprocess = subprocess_start(&(struct subprocess_order){
		.user = user_self(), .work = sweep, .on_done = on_swept });
}

static int64_t rest_ns(void)
{
	if (is_stale || is_too_large())
		return is_stale ? 0 : REST_PER_URGENT_SWEEP * took_ns;
	int64_t wanted_ns = added.files	    ? 0
			    : limits.age_ns ? MIN(limits.age_ns / 10, IDLE_REST_NS)
					    : IDLE_REST_NS;
	return MAX(MAX(wanted_ns, SHORTEST_REST_NS), REST_PER_SWEEP * took_ns);
}

static void plan(void)
{
	loop_cancel_timer(&timer);
	if (subprocess)
		return;
	if (!is_finishing)
		loop_set_timer(&timer, ended_ns + rest_ns(), start, NULL);
	else if (is_too_large())
		start(NULL);
}

void retention_configure(const struct config *config)
{
	summing_stop();
	wants_jobs = false; /* Those of a sweep under way may be for another folder. */
	window_ns = config->window_ns;
	free(store);
	store = xstrdup(config->folder);
	limits = (struct sweep_limits){ config->keep_ns, config->keep_bytes };
	is_stale = true;
	plan();
}

void retention_note_file(int64_t size)
{
	added.files++;
	added.bytes += size;
	metrics_set(GAUGE_STORED_FILES, metrics_gauge(GAUGE_STORED_FILES) + 1);
	metrics_set(GAUGE_STORED_BYTES, metrics_gauge(GAUGE_STORED_BYTES) + size);
	plan();
}

void retention_finish(void)
{
	is_finishing = true;
	summing_stop();
	plan();
}

bool retention_is_idle(void)
{
	return !subprocess;
}
