#include "daemon/service/worker/windows.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/log.h"
#include "daemon/collector/lifecycle.h"
#include "daemon/collector/output/writer.h"
#include "daemon/collector/target/strata.h"
#include "daemon/service/metrics.h"
#include "daemon/service/worker/capture.h"
#include "daemon/service/worker/rules.h"

/* A window with more rows than this is closed early, which keeps memory and files in bounds. */
enum { MAX_ROWS = 100000 };
/* A service whose processes follow each other closely gets one file, not one for each. */
#define GRACE_NS (500 * MILLISECOND_NS)
#define CHECK_INTERVAL_NS SECOND_NS
#define MAX_NAMING_NS (60 * SECOND_NS)
#define MAX_EXEC_NS (2 * SECOND_NS) /* The new image may be static, or another user's. */
#define EXACT_SUFFIX "+calls"

struct service {
	char *name; /* With its suffix, if it is exact. */
	bool is_exact;
	struct recording *live;	  /* What its clients add to. */
	struct recording *window; /* What has been cut from that; may be NULL. */
	int64_t clients, idle_since_ns;
	int64_t counted_samples, counted_losses, counted_unseen_ms;
	struct message status_poll;
	UT_hash_handle hh;
};

static struct mailbox *supervisor;
static struct service *services;
static int64_t clients, max_clients;
static int64_t window_ns, window_end_ns = INT64_MAX, next_check_ns;

void windows_open(struct mailbox *new_supervisor)
{
	supervisor = new_supervisor;
}

/* The rules know a service by its own name, and calls are counted at no rate. */
static uint32_t rate_for(const struct service *service)
{
	if (!service->is_exact)
		return rules_rate_of(service->name);
	AUTO_FREE char *name =
		xstrndup(service->name, strlen(service->name) - strlen(EXACT_SUFFIX));
	return rules_rate_of(name) == RATE_OFF ? RATE_OFF : RATE_OWN;
}

static struct service *service_for(const struct hello *hello)
{
	/* Counts and samples cannot be added up, so they are kept apart. */
	bool is_exact = hello->wire->header.flags & WIRE_HELLO_EXACT;
	AUTO_FREE char *name = xasprintf("%.*s%s", MESSAGE_TEXT_SIZE / 2,
					 *hello->service ? hello->service : hello->program,
					 is_exact ? EXACT_SUFFIX : "");
	struct service *service;
	HASH_FIND_STR(services, name, service);
	if (service)
		return service;
	service = xcalloc(1, sizeof *service);
	service->name = TAKE(name);
	service->is_exact = is_exact;
	service->live = recording_create();
	service->live->owner = service;
	service->live->rate = rate_for(service);
	recording_comment(service->live, "service", service->name);
	HASH_ADD_KEYPTR(hh, services, service->name, strlen(service->name), service);
	return service;
}

static struct recording *admit(const struct hello *hello, struct error *err)
{
	/* After an exec, or when a sleeper wakes, a process takes its own place. */
	if (max_clients && clients >= max_clients && !collector_has(hello->pid)) {
		error_set(err, "its user has %lld processes here already (max-processes)",
			  (long long)clients);
		return NULL;
	}
	struct service *service = service_for(hello);
	service->clients++;
	clients++;
	metrics_count(COUNTER_CONNECTIONS, 1);
	return service->live;
}

static void on_leave(struct recording *recording)
{
	struct service *service = recording->owner;
	clients--;
	if (--service->clients > 0)
		return;
	service->idle_since_ns = clock_ns(CLOCK_MONOTONIC);
	next_check_ns = MIN(next_check_ns, service->idle_since_ns + GRACE_NS);
}

const struct policy windows_policy = { .admit = admit,
				       .on_leave = on_leave,
				       .max_exec_ns = MAX_EXEC_NS };

static void count_samples(struct service *service)
{
	const struct recording *live = service->live;
	metrics_count(COUNTER_SAMPLES, live->samples - service->counted_samples);
	metrics_count(COUNTER_LOST_SAMPLES, live->lost_samples - service->counted_losses);
	metrics_count(COUNTER_BEHIND,
		      live->all_unseen_ns / MILLISECOND_NS - service->counted_unseen_ms);
	service->counted_unseen_ms = live->all_unseen_ns / MILLISECOND_NS;
	service->counted_samples = live->samples;
	service->counted_losses = live->lost_samples;
}

void windows_send_counts(void)
{
	static int64_t sent[COUNTER_COUNT];
	for (struct service *service = services; service; service = service->hh.next)
		count_samples(service);
	for (int counter = 0; counter < COUNTER_COUNT; counter++) {
		int64_t amount = metrics_counter(counter) - sent[counter];
		sent[counter] += amount;
		if (amount)
			mailbox_send(
				supervisor,
				(struct message){ MESSAGE_COUNT, .count = { counter, amount } },
				-1);
	}
}

/* Moves what the service has recorded to its window and to the captures. */
static void cut(struct service *service)
{
	struct recording *live = service->live, *snapshot = recording_snapshot(live, true);
	if (!service->clients)
		snapshot->end_ns = MAX(snapshot->start_ns, service->idle_since_ns);
	/* The clients that are left say these again. */
	static const char *const passing[] = { "command", "engine", "hz", "warning" };
	for (size_t i = 0; i < COUNT_OF(passing); i++)
		recording_forget_comments(live, passing[i]);
	live->period_ns = 0;
	live->has_wall = false;

	if (snapshot->rows && live->rate != RATE_OFF) {
		if (!service->is_exact)
			worker_captures_add(service->name, snapshot);
		if (service->window)
			recording_add(service->window, snapshot);
		else
			service->window = TAKE(snapshot);
	}
	recording_free(snapshot);
}

static void cut_all(void)
{
	collector_flush(RECONCILE_FOR_FILE);
	for (struct service *service = services; service; service = service->hh.next)
		cut(service);
}

static void hand_in(void *context, int file, const char *failure)
{
	AUTO_FREE struct message *message = context;
	AUTO_FREE char *name = (char *)message->text;
	if (failure) {
		metrics_count(COUNTER_WINDOWS_LOST, 1);
		log_trouble("lost a window of %s: %s", name, failure);
	} else {
		mailbox_send(supervisor, *message, file);
	}
}

static void close_window(struct service *service)
{
	struct recording *window = TAKE(service->window);
	if (!window)
		return;
	int64_t start_ns = window->start_unix_ns;
	struct message message = { MESSAGE_WINDOW,
				   .window = { start_ns,
					       start_ns + window->end_ns - window->start_ns },
				   .text = xstrdup(service->name) };
	writer_encode(window, clock_ns(CLOCK_MONOTONIC) + MAX_NAMING_NS, hand_in,
		      xmemdup(&message, sizeof message));
}

static void retire(struct service *service)
{
	cut(service);
	close_window(service);
	count_samples(service);
	HASH_DEL(services, service);
	recording_free(service->live);
	free(service->name);
	free(service);
}

static bool is_overfull(const struct service *service)
{
	return HASH_COUNT(service->live->rows) +
		       (service->window ? HASH_COUNT(service->window->rows) : 0) >
	       MAX_ROWS;
}

static void check_services(int64_t now_ns)
{
	next_check_ns = now_ns + CHECK_INTERVAL_NS;
	struct service *service, *next;
	HASH_ITER(hh, services, service, next) {
		if (!service->clients && now_ns - service->idle_since_ns >= GRACE_NS) {
			retire(service);
		} else if (!service->clients) {
			next_check_ns = MIN(next_check_ns, service->idle_since_ns + GRACE_NS);
		} else if (is_overfull(service)) {
			cut_all();
			close_window(service);
		}
	}
	windows_send_counts();
}

int64_t windows_attend(int64_t now_ns)
{
	if (now_ns >= window_end_ns) {
		cut_all();
		for (struct service *service = services; service; service = service->hh.next)
			close_window(service);
		window_end_ns += ((now_ns - window_end_ns) / window_ns + 1) * window_ns;
	}
	if (now_ns >= next_check_ns)
		check_services(now_ns);
	return MIN(window_end_ns, next_check_ns);
}

static void take_settings(const struct message *message)
{
	window_ns = message->settings.window_ns;
	window_end_ns = MIN(window_end_ns, clock_ns(CLOCK_MONOTONIC) + window_ns);
	max_clients = message->settings.max_processes;
	strata_set_budget(message->settings.poll_budget);
	rules_take_effect();
	cut_all();
	for (struct service *service = services; service; service = service->hh.next) {
		uint32_t rate = rate_for(service);
		if (rate == service->live->rate)
			continue;
		close_window(service);
		service->live->rate = rate;
	}
}

static void status_poll_client(struct client *client)
{
	struct message *status_poll =
		&((struct service *)client->process.recording->owner)->status_poll;
	status_poll->service.processes++;
	status_poll->service.threads += HASH_COUNT(client->process.threads);
	if (client->is_sampled && client->process.recording->rate != RATE_OFF)
		status_poll->service.hz = MAX(status_poll->service.hz, client_hz(client));
}

static void answer_status_poll(uint64_t id)
{
	for (struct service *service = services; service; service = service->hh.next)
		service->status_poll = (struct message){
			MESSAGE_SERVICE, id, .service.samples = service->live->samples,
			.service.lost_samples = service->live->lost_samples, .text = service->name
		};
	collector_visit(status_poll_client);
	for (struct service *service = services; service; service = service->hh.next)
		if (service->clients)
			mailbox_send(supervisor, service->status_poll, -1);
	windows_send_counts();
	mailbox_send(supervisor, (struct message){ MESSAGE_STATUS_POLLED, .id = id }, -1);
}

static void capture_past_heap(struct client *client)
{
	const struct service *service = client->process.recording->owner;
	worker_captures_add_past_heap(service->name, &client->process);
}

void windows_take(const struct message *message)
{
	switch (message->type) {
	case MESSAGE_RULE:
		rules_add(message->text, message->rule.hz, message->rule.enabled);
		break;
	case MESSAGE_SETTINGS:
		take_settings(message);
		break;
	case MESSAGE_STATUS_POLL:
		answer_status_poll(message->id);
		break;
	default:
		cut_all();
		worker_captures_take(message, supervisor);
		if (message->type == MESSAGE_BEGIN_CAPTURE)
			collector_visit(capture_past_heap);
	}
}

bool windows_are_empty(void)
{
	return !services && !worker_captures_are_open();
}

void windows_close(void)
{
	while (services)
		retire(services);
	worker_captures_end_all(supervisor);
}
