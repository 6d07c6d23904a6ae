#include "daemon/service/supervisor/supervisor.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/log.h"
#include "common/os/memfd.h"
#include "common/os/resource_limit.h"
#include "common/protocol/paths.h"
#include "daemon/service/config/config_file.h"
#include "daemon/service/config/setting_file.h"
#include "daemon/service/http/http.h"
#include "daemon/service/metrics.h"
#include "daemon/service/push/push.h"
#include "daemon/service/store/retention.h"
#include "daemon/service/store/store.h"
#include "daemon/service/store/write_queue.h"
#include "daemon/service/supervisor/dispatch.h"
#include "daemon/service/supervisor/idle_scan.h"
#include "daemon/service/supervisor/listener.h"
#include "daemon/service/supervisor/status.h"
#include "daemon/service/supervisor/systemd.h"
#include "daemon/service/workers/capture.h"
#include "daemon/service/workers/status_poll.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

/* A disk may hang for good. systemd would kill the service ten seconds later, without a word. */
#define MAX_STOP_NS (80 * SECOND_NS)

static const struct service_options *options;
static struct config config;
static bool is_activated, is_running, is_stopping;

static bool load(struct config *loaded, struct error *err)
{
	*loaded = config_with_defaults();
	AUTO_FREE char *file =
		options->config_file ? xstrdup(options->config_file) : config_find_usual_file();
	struct stat status;
	if (is_running && file && stat(file, &status) == 0 && S_ISFIFO(status.st_mode))
		return error_set(err, "%s is a pipe, which cannot be read twice", file);
	if (file && !config_read_file(loaded, file, err))
		return false;
	ARRAY_FOREACH(flag, options->flags)
		if (!config_set(loaded, flag->name, flag->value, NULL, err))
			return false;
	if (!loaded->socket && !is_activated)
		return error_set(err,
				 "XDG_RUNTIME_DIR is not set; say where to listen with --socket");
	if (!loaded->folder)
		return error_set(err, "HOME is not set; say where to write with --dir");
	/* A disk that fails or hangs now must not stand in the way of other changes. */
	return (is_running && strcmp(loaded->folder, config.folder) == 0) ||
	       store_open(loaded->folder, err);
}

static bool configure_network(const struct config *wanted, struct error *err)
{
	return web_configure(wanted, err) && push_configure(wanted, err);
}

static void configure_the_rest(void)
{
	write_queue_configure(config.folder);
	retention_configure(&config);
	workers_configure(&config);
	status_configure(&config);
}

static bool try_reload(struct error *err)
{
	AUTO(config_free) struct config wanted = { 0 };
	if (!load(&wanted, err))
		return false;
	if (!configure_network(&wanted, err)) {
		struct error second;
		if (!configure_network(&config, &second))
			log_line("%s", second.message);
		return false;
	}
	if (!is_activated && strcmp(wanted.socket, config.socket) != 0)
		log_line("the socket stays %s until the next start", config.socket);
	free(wanted.socket);
	wanted.socket = TAKE(config.socket);
	struct config old = config;
	config = wanted;
	wanted = old;
	configure_the_rest();
	return true;
}

static void reload(void)
{
	if (is_stopping)
		return;
	systemd_say_reloading();
	struct error err;
	if (try_reload(&err))
		log_line("reloaded the settings");
	else
		log_line("cannot reload, so the settings stay as they were: %s", err.message);
	systemd_say_ready();
}

static void take_window(const struct worker *worker, const struct message *message, int file)
{
	/* The times name a file, and may come from a worker that has been taken over. */
	int64_t start_ns =
		MAX(0, MIN(message->window.start_unix_ns, clock_ns(CLOCK_REALTIME) + DAY_NS));
	AUTO_FREE char *service = xstrdup(message->text);
	struct window window = { worker_user(worker), service, start_ns,
				 MAX(start_ns, message->window.end_unix_ns), file };
	write_queue_add(&window);
	if (memory_file_is_sealed(file))
		push_window(&window);
}

static void on_message(struct worker *worker, const struct message *message, int fd)
{
	if (message->type == MESSAGE_WINDOW)
		take_window(worker, message, fd);
	else if (message->type == MESSAGE_CAPTURED)
		capture_take(worker, message, fd);
	else if (message->type == MESSAGE_SERVICE || message->type == MESSAGE_STATUS_POLLED)
		status_poll_take(worker, message);
}

static void on_worker_end(struct worker *worker)
{
	capture_forget(worker);
	status_poll_forget(worker);
}

static void search_for_sleepers(void)
{
	idle_scan_search(config.socket);
}

static void prepare_descriptors(void)
{
	/* A socket or a profile must not end up as the log. */
	for (int fd; (fd = open("/dev/null", O_RDWR)) >= 0;) {
		if (fd > STDERR_FILENO) {
			close(fd);
			break;
		}
	}
	raise_limit(RLIMIT_NOFILE);
}

static bool start(struct error *err)
{
	static const struct workers_handlers handlers = { capture_admit, on_message, on_worker_end,
							  search_for_sleepers };
	prepare_descriptors();
	int listener;
	if (!systemd_open(&listener, err) || !loop_open(err))
		return false;
	loop_on_hangup(reload);
	prctl(PR_SET_NAME, SERVICE_PROCESS_NAME);
	is_activated = listener >= 0;
	if (!load(&config, err) || (!is_activated && !listener_open(config.socket, &listener, err)))
		return false;
	if (is_activated) {
		free(config.socket);
		config.socket = listener_adopt(listener);
	}
	if (!configure_network(&config, err)) {
		listener_remove(config.socket);
		return false;
	}
	workers_open(&handlers);
	configure_the_rest();
	dispatch_open(listener, search_for_sleepers);
	search_for_sleepers();
	log_line("listening on %s, and writing to %s", config.socket, config.folder);
	systemd_say_ready();
	is_running = true;
	setting_files_stop_waiting();
	return true;
}

static bool turn_before(int64_t deadline_ns)
{
	loop_turn(deadline_ns);
	return clock_ns(CLOCK_MONOTONIC) < deadline_ns;
}

static bool stop(struct error *err)
{
	is_stopping = true;
	systemd_say_stopping();
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + MAX_STOP_NS;
	int64_t lost_before = metrics_counter(COUNTER_WINDOWS_LOST);
	int64_t failures_before = metrics_counter(COUNTER_WORKER_FAILURES);
	if (is_activated) /* The socket stays, and its next clients must not take us for their
			     collector. */
		prctl(PR_SET_NAME, "sleepyd-ending");
	listener_remove(config.socket);
	dispatch_close();
	idle_scan_stop();
	web_close();
	workers_finish();
	write_queue_finish();
	while ((!workers_is_gone() || !write_queue_is_idle()) && turn_before(deadline_ns))
		continue;
	retention_finish();
	while ((!retention_is_idle() || push_is_spooling()) && turn_before(deadline_ns))
		continue;
	push_close();
	if (!write_queue_is_idle())
		return error_set(err, "gave up waiting for %s, so %lld windows are lost",
				 config.folder, (long long)metrics_gauge(GAUGE_UNWRITTEN));
	if (!workers_is_gone() || metrics_counter(COUNTER_WORKER_FAILURES) > failures_before)
		return error_set(err, "a worker did not hand in its last windows");
	int64_t lost = metrics_counter(COUNTER_WINDOWS_LOST) - lost_before;
	return !lost ||
	       error_set(err, "%lld of the last windows could not be written", (long long)lost);
}

bool service_run(const struct service_options *new_options, struct error *err)
{
	options = new_options;
	if (!start(err))
		return false;
	while (!loop_was_asked_to_stop())
		loop_turn(INT64_MAX);
	return stop(err);
}
