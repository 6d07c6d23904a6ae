#include "daemon/service/supervisor/status.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/faults.h"
#include "common/os/fd_passing.h"
#include "common/os/memfd.h"
#include "common/protocol/status.h"
#include "common/text.h"
#include "common/version.h"
#include "daemon/service/http/http.h"
#include "daemon/service/metrics.h"
#include "daemon/service/store/store_names.h"
#include "daemon/service/workers/status_poll.h"

#include <fcntl.h>
#include <jansson.h>
#include <string.h>

enum { MAX_ASKERS_PER_USER = 32 };

static const struct config *config;
static char *folder_as_given, *real_folder;
static int64_t started_ns;
static ARRAY(int) askers; /* One status poll serves all who ask while it runs. */

void status_configure(const struct config *new_config)
{
	config = new_config;
	if (!folder_as_given || strcmp(folder_as_given, config->folder) != 0) {
		free(folder_as_given);
		free(real_folder);
		folder_as_given = xstrdup(config->folder);
		real_folder = realpath(config->folder, NULL) ?: xstrdup(config->folder);
	}
	started_ns = started_ns ? started_ns : clock_ns(CLOCK_MONOTONIC);
}

static json_t *json_text(const char *text)
{
	AUTO_FREE char *clean = text_as_utf8(text);
	return json_string(clean);
}

static json_t *describe_service(const struct service_counts *service)
{
	return json_pack("{so sI sI sI sI sI sI}", "name", json_text(service->name), "uid",
			 (json_int_t)service->uid, "processes", (json_int_t)service->processes,
			 "threads", (json_int_t)service->threads, "hz", (json_int_t)service->hz,
			 "samples", (json_int_t)service->samples, "lost_samples",
			 (json_int_t)service->lost_samples);
}

static void add_figure(json_t *status, const struct figure_name *name, int64_t value)
{
	json_object_set_new(json_object_get(status, "figures"), name->key, json_integer(value));
	json_object_set_new(json_object_get(status, "meanings"), name->key,
			    json_string(name->meaning));
}

static json_t *describe(uid_t asker)
{
	bool is_guest = asker != geteuid() && asker != 0;
	AUTO_FREE char *folder = xasprintf("%s%s%s", real_folder, is_guest ? "/" : "",
					   is_guest ? name_user_folder(asker).text : "");
	AUTO_FREE char *place = web_url();
	int64_t uptime_ms = (clock_ns(CLOCK_MONOTONIC) - started_ns) / MILLISECOND_NS;
	json_t *status = json_pack(
		"{ss sI sI sf so sf sf sI so sb s[] s{} s{}}", "version", SLEEPY_VERSION, "pid",
		(json_int_t)getpid(), "uid", (json_int_t)geteuid(), "uptime_seconds",
		(double)uptime_ms / 1e3, "dir", json_text(folder), "window_seconds",
		(double)config->window_ns / SECOND_NS, "keep_days",
		(double)config->keep_ns / DAY_NS, "keep_bytes", (json_int_t)config->keep_bytes,
		"listen", place ? json_text(place) : json_null(), "pushes",
		config->push_url != NULL, "services", "figures", "meanings");
	for (enum gauge gauge = 0; gauge < GAUGE_COUNT; gauge++)
		add_figure(status, &gauge_names[gauge], metrics_gauge(gauge));
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		add_figure(status, &counter_names[counter], metrics_counter(counter));
	return status;
}

static void answer(int connection, const struct service_counts *services, size_t count)
{
	uid_t asker = socket_peer(connection).uid;
	json_t *status = describe(asker);
	for (size_t i = 0; i < count; i++)
		if (asker == 0 || asker == services[i].uid)
			json_array_append_new(json_object_get(status, "services"),
					      describe_service(&services[i]));
	AUTO_FREE char *text = json_dumps(status, JSON_COMPACT);
	json_decref(status);
	/* The status is wanted most when descriptors are short. */
	if (!text || (strlen(text) <= MAX_STATUS_MESSAGE &&
		      send_with_fd(connection, text, strlen(text), -1)))
		return;
	AUTO_CLOSE int file = memory_file_create();
	struct error err;
	if (memory_file_fill(file, (struct bytes){ (uint8_t *)text, strlen(text) }, &err))
		send_with_fd(connection, "", 1, file);
}

static void answer_all(void *unused, const struct service_counts *services, size_t count)
{
	(void)unused;
	ARRAY_FOREACH(asker, askers) {
		answer(*asker, services, count);
		close(*asker);
	}
	askers.count = 0;
}

static size_t count_askers(uid_t uid)
{
	size_t count = 0;
	ARRAY_FOREACH(asker, askers)
		count += socket_peer(*asker).uid == uid;
	return count;
}

void status_answer(int connection)
{
	uid_t asker = socket_peer(connection).uid;
	struct wire_status question; /* Left unread, it would make the closing look like a reset. */
	if (recv(connection, &question, sizeof question, MSG_DONTWAIT) <= 0 ||
	    count_askers(asker) >= MAX_ASKERS_PER_USER ||
	    (geteuid() != 0 && asker != 0 && asker != geteuid()))
		return;
	AUTO_CLOSE int kept = fcntl(connection, F_DUPFD_CLOEXEC, 0);
	if (kept < 0 || (askers.count && descriptors_are_short(kept, SPARE_FOR_FILES)))
		return;
	ARRAY_PUSH(askers, take_fd(&kept));
	if (askers.count == 1)
		status_poll_start(answer_all, NULL);
}
