#include "service/service.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "daemon/collector.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/writer.h"
#include "service/listener.h"
#include "service/store.h"

/* A service whose processes follow each other closely gets one file, not one for each. */
#define GRACE_NS (500 * MILLISECOND_NS)

struct service {
	char *name;
	struct recording *recording;
	size_t clients;
	int64_t idle_since_ns;
	UT_hash_handle hh;
};

static struct service *services;

static struct recording *admit(const struct greeting *greeting, struct error *err)
{
	if (greeting->uid != geteuid()) {
		error_set(err, "it belongs to user %u, and this collector serves user %u",
			  greeting->uid, geteuid());
		return NULL;
	}
	const char *name = *greeting->service ? greeting->service : greeting->program;
	struct service *service;
	HASH_FIND_STR(services, name, service);
	if (!service) {
		service = xcalloc(1, sizeof *service);
		service->name = xstrdup(name);
		service->recording = recording_create();
		recording_comment(service->recording, "service", name);
		HASH_ADD_KEYPTR(hh, services, service->name, strlen(service->name), service);
	}
	service->clients++;
	return service->recording;
}

static void on_leave(struct recording *recording)
{
	for (struct service *service = services; service; service = service->hh.next)
		if (service->recording == recording && --service->clients == 0)
			service->idle_since_ns = clock_ns(CLOCK_MONOTONIC);
}

static void on_written(const char *path, const char *failure)
{
	(void)path;
	if (failure)
		log_line("%s", failure);
}

static void store(const char *folder, struct service *service)
{
	struct recording *window = recording_snapshot(service->recording, true);
	if (!service->clients)
		window->end_ns = MAX(window->start_ns, service->idle_since_ns);
	struct error err;
	AUTO_FREE char *path = NULL;
	if (window->rows && !store_path(folder, service->name, window->start_unix_ns, &path, &err))
		log_line("%s", err.message);
	if (path)
		writer_submit(window, path, on_written);
	else
		recording_free(window);
}

/* Stores and forgets the services that have been without clients since `time_ns`. Returns the
 * earliest time at which another one lost its last. */
static int64_t retire_idle(const char *folder, int64_t time_ns)
{
	int64_t earliest_ns = INT64_MAX - GRACE_NS;
	struct service *service, *next;
	HASH_ITER(hh, services, service, next) {
		if (service->clients)
			continue;
		if (service->idle_since_ns > time_ns) {
			earliest_ns = MIN(earliest_ns, service->idle_since_ns);
			continue;
		}
		store(folder, service);
		HASH_DEL(services, service);
		recording_free(service->recording);
		free(service->name);
		free(service);
	}
	return earliest_ns;
}

static void serve(const struct service_options *options)
{
	int64_t window_end_ns = clock_ns(CLOCK_MONOTONIC) + options->window_ns;
	while (!loop_was_asked_to_stop()) {
		int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
		if (now_ns >= window_end_ns) {
			collector_flush();
			for (struct service *service = services; service;
			     service = service->hh.next)
				store(options->folder, service);
			window_end_ns += ((now_ns - window_end_ns) / options->window_ns + 1) *
					 options->window_ns;
		}
		int64_t next_retirement_ns =
			retire_idle(options->folder, now_ns - GRACE_NS) + GRACE_NS;
		collector_turn(MIN(window_end_ns, next_retirement_ns));
	}
}

bool service_run(const struct service_options *options, struct error *err)
{
	static const struct policy policy = { .admit = admit, .on_leave = on_leave };
	int listener;
	if (!loop_open(err) || !store_open(options->folder, err) ||
	    !listener_open(options->socket, &listener, err))
		return false;
	collector_open(listener, &policy);
	log_line("listening on %s, and writing to %s", options->socket, options->folder);
	serve(options);

	unlink(options->socket);
	collector_finish(false);
	retire_idle(options->folder, INT64_MAX);
	while (!writer_is_idle())
		collector_turn(INT64_MAX);
	collector_close();
	return true;
}
