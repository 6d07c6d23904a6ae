#include "daemon/service/store/retention.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/event_loop.h"
#include "common/os/log.h"
#include "common/os/open_file.h"
#include "common/os/subprocess.h"
#include "daemon/service/metrics.h"
#include "daemon/service/store/sweep.h"

/* A sweep reads every name in the store, so a large store is swept more rarely. */
enum { REST_PER_SWEEP = 200, REST_PER_URGENT_SWEEP = 10 };
#define SHORTEST_REST_NS SECOND_NS
#define IDLE_REST_NS (60 * SECOND_NS)

static struct sweep_limits limits;
static char *store;
static struct timer timer;
static struct subprocess *subprocess;
static struct sweep_result added; /* Since the last sweep began. */
static int64_t began_ns, ended_ns, took_ns;
static bool is_finishing, is_stale;

static bool is_too_large(void)
{
	return added.files && limits.bytes && metrics_gauge(GAUGE_STORED_BYTES) > limits.bytes;
}

static bool sweep(void *unused, int output, struct error *err)
{
	(void)unused;
	struct sweep_result result = sweep_store(store, limits, clock_ns(CLOCK_REALTIME));
	return open_file_write(output, &result, sizeof result, err);
}

static void plan(void);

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
	}
	plan();
}

static void start(void *unused)
{
	(void)unused;
	added = (struct sweep_result){ 0 };
	is_stale = false;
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
	plan();
}

bool retention_is_idle(void)
{
	return !subprocess;
}
