#include "daemon/collector/client.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/root.h"
#include "common/protocol/markers.h"
#include "daemon/collector/aggregate/state.h"
#include "daemon/collector/gperftools_spans.h"
#include "daemon/collector/ingest/records.h"
#include "daemon/collector/instrument/call_counts.h"
#include "daemon/collector/offcpu/poller.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <utlist.h>

enum { MAX_WARNINGS = 16 };
#define RECONCILE_INTERVAL_NS (100 * MILLISECOND_NS)
#define SEARCH_INTERVAL_NS (100 * MILLISECOND_NS)

void client_warn(struct client *client, const char *text)
{
	AUTO_FREE char *warning = xasprintf("%s: %s", client->origin->program, text);
	recording_comment(client->recording, "warning", warning);
	ARRAY_FOREACH(known, client->warnings)
		if (strcmp(*known, warning) == 0)
			return;
	if (client->warnings.count < MAX_WARNINGS)
		ARRAY_PUSH(client->warnings, TAKE(warning));
}

void client_count_loss(struct client *client, int64_t weight_ns)
{
	client->recording->lost_samples += MAX(1, weight_ns / MAX(client->period_ns, 1));
	AUTO_FREE char *warning =
		xasprintf("%s: the collector fell behind, so some samples were lost",
			  client->origin->program);
	recording_comment(client->recording, "warning", warning);
}

int client_hz(const struct client *client)
{
	return (int)((SECOND_NS + client->period_ns / 2) / client->period_ns);
}

/* A service's windows each get the comments of the clients that they have. */
static void describe(const struct client *client)
{
	struct recording *recording = client->recording;
	if (!recording_has_comment(recording, "command"))
		recording_comment(recording, "command", client->command);
	ARRAY_FOREACH(warning, client->warnings)
		recording_comment(recording, "warning", *warning);
	if (!client->is_sampled)
		return;
	AUTO_FREE char *hz = xasprintf("%d", client_hz(client));
	if (client->engine != WIRE_ENGINE_NONE)
		recording_comment(recording, "engine", wire_engine_name(client->engine));
	if (!client->origin->counts_calls)
		recording_comment(recording, "hz", hz);
	recording->period_ns = MAX(recording->period_ns, client->period_ns);
	recording->has_wall |= client->has_wall;
}

static void set_period(struct client *client, int64_t period_ns)
{
	client->period_ns = period_ns;
	for (struct thread *thread = client->threads; thread; thread = thread->hh.next)
		thread->account.period_ns = period_ns;
}

void client_take_rate(struct client *client, const struct wire_rate *report)
{
	if (!client->engine || !report->engine ||
	    !hello_is_possible_rate(report->engine, report->rate))
		return;
	client->engine = report->engine;
	if (client->rate == RATE_OWN)
		client->own_period_ns = report->rate;
	set_period(client, report->rate);
}

/* Blocked threads are polled the new way at once, though the sampler may sleep through it. */
static void follow_rate(struct client *client)
{
	uint32_t rate = client->recording->rate;
	if (rate == client->rate || !client->is_sampled)
		return;
	client->rate = rate;
	channel_set_rate(&client->channel, rate);
	set_period(client, rate > RATE_OFF ? rate : client->own_period_ns);
}

bool client_open(const struct hello *hello, int socket, int memfd, int pidfd,
		 struct recording *recording, struct client **out, struct error *err)
{
	const struct wire_hello *wire = hello->wire;
	AUTO_FREE struct client *client = xcalloc(1, sizeof *client);
	if (!channel_open(&client->channel, wire, socket, memfd, err))
		return false;
	client->pid = client->channel.pid = hello->pid;
	client->own_pid = wire->pid;
	client->uid = hello->uid;
	client->has_remote_sampler = hello->has_remote_sampler;
	client->is_resumed = wire->header.flags & WIRE_HELLO_RESUMED;
	client->is_sampled = wire->engine != WIRE_ENGINE_NONE;
	client->has_wall = client->is_sampled && wire->header.flags & WIRE_HELLO_WALL;
	client->period_ns = client->own_period_ns = wire->period_ns;
	client->command = xstrdup(hello->command);
	client->procfs_pid =
		client->is_sampled && client->pid ? procfs_find_process(client->pid, pidfd) : 0;
	access_open(client, !(wire->header.flags & WIRE_HELLO_NO_TRACER));
	client->recording = recording;
	client->origin = origin_create(client->pid ? client->pid : (int)wire->pid, hello->program,
				       hello->labels);
	client->connected_ns = client->heard_ns = clock_ns(CLOCK_MONOTONIC);
	client->searched_ns = client->is_resumed ? 0 : client->connected_ns;
	client->rounds_to_skip = -1;
	poll_rate_begin(&client->poll_rate, client->connected_ns);
	if (wire->header.flags & WIRE_HELLO_EXACT)
		call_counts_open(client, hello->call_table_fd);
	else if (!hello->has_remote_sampler)
		client->engine = wire->engine;
	follow_rate(client);
	describe(client);
	if (client->has_wall && !procfs_shows_schedules())
		poller_give_up(client, "there is no /proc, or no /proc/PID/schedstat");
	else if (client->has_wall && !client->pid)
		poller_give_up(client, "it runs outside the collector's PID namespace");
	*out = TAKE(client);
	return true;
}

void client_free(struct client *client)
{
	channel_close(&client->channel);
	origin_release(client->origin);
	ARRAY_FOREACH(warning, client->warnings)
		free(*warning);
	free(client->warnings.items);
	free(client->command);
	free(client);
}

static int open_jit_map(const struct client *client, int root)
{
	AUTO_FREE char *path = xasprintf("/tmp/perf-%u.map", client->own_pid);
	AUTO_CLOSE int fd = procfs_open_code(client->procfs_pid, root, path,
					     O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	struct stat status;
	/* Anyone can write to /tmp, and an earlier process may have had the same id. */
	int64_t born_unix_ns =
		clock_ns(CLOCK_REALTIME) - (clock_ns(CLOCK_MONOTONIC) - client->connected_ns);
	bool is_its_own =
		fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
		status.st_uid == client->uid &&
		(client->is_resumed || timespec_ns(status.st_mtim) > born_unix_ns - SECOND_NS);
	return is_its_own ? take_fd(&fd) : -1;
}

static void search_for_jit_map(struct client *client)
{
	struct binary *generated = client->space.generated;
	if (!generated || generated->fd >= 0)
		return;
	AUTO_CLOSE int root = procfs_open_other_root(client->procfs_pid);
	if (root != OWN_ROOT)
		generated->fd = open_jit_map(client, root);
	if (generated->fd < 0 && (uint32_t)client->pid == client->own_pid)
		generated->fd = open_jit_map(client, OWN_ROOT);
}

/* A period longer than the round is served every so many rounds, from a random one on. */
static int64_t weigh_round(struct client *client, int64_t round_ns, int64_t elapsed_ns)
{
	int stride = (int)MAX(1, (client->period_ns + round_ns / 2) / round_ns);
	if (client->rounds_to_skip < 0)
		client->rounds_to_skip = (int)(random() % stride);
	if (client->rounds_to_skip-- > 0)
		return 0;
	client->rounds_to_skip = stride - 1;
	return elapsed_ns + (stride - 1) * round_ns;
}

static bool is_running_its_image(const struct client *client)
{
	return client->is_sampled && !client->origin->counts_calls && !client->is_finished &&
	       !client->exec.time_ns;
}

/* False if the thread has gone. */
static bool attend_thread(struct thread *thread, int64_t now_ns, int64_t weight_ns)
{
	if (weight_ns && !poller_poll(thread, weight_ns))
		return false;
	if (weight_ns && thread->polled.backoff_ns)
		long_sleepers_consider(thread, now_ns);
	if (now_ns - thread->reconciled_ns < RECONCILE_INTERVAL_NS || thread->polled.backoff_ns)
		return true;
	if (!poller_read_clocks(thread))
		return false;
	thread_reconcile(thread, clock_ns(CLOCK_MONOTONIC), RECONCILE_ROUTINE);
	if (!thread->client->has_wall)
		long_sleepers_consider(thread, now_ns);
	return true;
}

void client_attend(struct client *client, int64_t now_ns, int64_t round_ns, int64_t elapsed_ns)
{
	follow_rate(client);
	poll_rate_end_round(&client->poll_rate);
	client->poll_ns = round_ns;
	channel_beat(&client->channel, now_ns);
	records_read(client, now_ns, false);
	call_counts_attend(client);
	/* Until a new module's record has been read, a stack in it could not be walked. */
	if (!is_running_its_image(client) || client->file_awaited_since_ns ||
	    client->rate == RATE_OFF || !access_is_decided(client, now_ns))
		return;
	if (long_sleepers_check(client, now_ns))
		return;
	if (now_ns - client->searched_ns >= SEARCH_INTERVAL_NS) {
		client->searched_ns = now_ns;
		poller_find_threads(client, now_ns);
		search_for_jit_map(client);
	}

	int64_t weight_ns = client->has_wall ? weigh_round(client, round_ns, elapsed_ns) : 0;
	struct thread *thread, *next;
	DL_FOREACH_SAFE2(client->long_sleepers.awake, thread, next, next_awake)
	{
		if (thread->missed_ns && !thread->stack_top &&
		    now_ns - thread->missed_ns >= LAST_WORDS_NS)
			thread_end(thread, thread->missed_ns);
		else if (!thread->missed_ns && !thread->is_finished &&
			 !attend_thread(thread, now_ns, weight_ns))
			thread->missed_ns = now_ns;
	}
}

static void reconcile_all(struct client *client, int64_t now_ns, bool is_alive, enum reason reason)
{
	describe(client);
	is_alive &= !client->exec.time_ns;
	int64_t end_ns = client->exec.time_ns ? client->exec.time_ns : now_ns;
	for (struct thread *thread = client->threads; thread; thread = thread->hh.next) {
		if (is_alive && !thread->is_finished) {
			long_sleepers_wake(thread);
			thread->polled.backoff_ns = 0;
			if (client->has_wall && thread->polled.skipped_ns)
				poller_poll(thread, 0);
			poller_read_clocks(thread);
		}
		thread_reconcile(thread, thread->missed_ns ? thread->missed_ns : end_ns, reason);
	}
	call_counts_reconcile(client, end_ns, reason == RECONCILE_FINAL);
	search_for_jit_map(client);
}

void client_flush(struct client *client, int64_t now_ns, enum reason reason)
{
	records_read(client, now_ns, false);
	if (!client->is_finished)
		reconcile_all(client, now_ns, true, reason);
}

void client_finish(struct client *client, int64_t now_ns, bool is_alive)
{
	if (client->is_finished)
		return;
	client->is_finished = true;
	reconcile_all(client, now_ns, is_alive, RECONCILE_FINAL);
	spans_leave(client);
	while (client->threads)
		thread_free(client->threads);
	address_space_free(&client->space);
	access_close(client);
}
