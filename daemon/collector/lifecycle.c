#include "daemon/collector/lifecycle.h"

#include "common/cleanup.h"
#include "daemon/collector/gperftools_spans.h"
#include "daemon/collector/heap/memory.h"
#include "daemon/collector/ingest/records.h"
#include "daemon/collector/ingest/rules_ahead.h"
#include "daemon/collector/instrument/call_counts.h"
#include "daemon/collector/offcpu/round.h"
#include "daemon/collector/target/command_line.h"
#include "daemon/collector/target/jit_map_file.h"
#include "daemon/collector/target/labels.h"
#include "daemon/collector/waits/waits.h"

#define JIT_MAP_INTERVAL_NS (100 * MILLISECOND_NS)

int client_hz(const struct client *client)
{
	return (int)((SECOND_NS + client->process.period_ns / 2) / client->process.period_ns);
}

/* A service's windows each get the comments of the clients that they have. */
static void describe(const struct client *client)
{
	const struct process *process = &client->process;
	struct recording *recording = process->recording;
	if (!recording_has_comment(recording, "command"))
		recording_comment(recording, "command", client->command);
	ARRAY_FOREACH(warning, process->warnings)
		recording_comment(recording, "warning", *warning);
	if (!client->is_sampled)
		return;
	AUTO_FREE char *hz = xasprintf("%d", client_hz(client));
	if (process->engine != WIRE_ENGINE_NONE)
		recording_comment(recording, "engine", wire_engine_name(process->engine));
	if (!client->counts_calls)
		recording_comment(recording, "hz", hz);
	recording->period_ns = MAX(recording->period_ns, process->period_ns);
	recording->has_wall |= process->has_wall;
}

/* Blocked threads are polled the new way at once, though the sampler may sleep through it. */
static void follow_rate(struct client *client)
{
	uint32_t rate = client->process.recording->rate;
	if (rate == client->rate || !client->is_sampled)
		return;
	client->rate = rate;
	channel_set_rate(&client->channel, rate);
	client->process.period_ns = rate > RATE_OFF ? rate : client->own_period_ns;
}

static void open_process(struct client *client, const struct hello *hello, int pidfd,
			 struct recording *recording)
{
	const struct wire_hello *wire = hello->wire;
	struct process *process = &client->process;
	*process = (struct process){
		.pid = hello->pid,
		.own_pid = wire->pid,
		.uid = hello->uid,
		.procfs_pid = client->is_sampled && hello->pid
				      ? procfs_find_process(hello->pid, pidfd)
				      : 0,
		.access.control = client->channel.ring.control,
		.control = client->has_remote_sampler ? NULL : client->channel.ring.control,
		.os = &live_os,
		.is_resumed = wire->header.flags & WIRE_HELLO_RESUMED,
		.engine = client->counts_calls || client->has_remote_sampler ? WIRE_ENGINE_NONE
									     : wire->engine,
		.period_ns = wire->period_ns,
		.has_wall = client->is_sampled && wire->header.flags & WIRE_HELLO_WALL,
		.recording = recording,
		.origin =
			origin_create(hello->pid ?: (int)wire->pid, hello->program, hello->labels),
	};
	origin_set_command(process->origin, hello->command);
	access_open(process, !(wire->header.flags & WIRE_HELLO_NO_TRACER));
	waits_open_process(process);
	memory_open(process, client->is_sampled && wire->header.flags & WIRE_HELLO_HEAP);
	poll_rate_begin(&process->poll_rate, client->connected_ns);
	process->poll_rate.searched_ns = process->is_resumed ? 0 : client->connected_ns;
}

bool client_open(const struct hello *hello, int socket, int memfd, int pidfd,
		 struct recording *recording, struct client **out, struct error *err)
{
	const struct wire_hello *wire = hello->wire;
	AUTO_FREE struct client *client = xcalloc(1, sizeof *client);
	if (!channel_open(&client->channel, wire, socket, memfd, err))
		return false;
	client->channel.pid = hello->pid;
	client->command = xstrdup(hello->command);
	client->is_sampled = wire->engine != WIRE_ENGINE_NONE;
	client->counts_calls = wire->header.flags & WIRE_HELLO_EXACT;
	client->has_remote_sampler = hello->has_remote_sampler;
	client->own_period_ns = wire->period_ns;
	client->connected_ns = client->heard_ns = client->began_ns = client->drained_ns =
		clock_ns(CLOCK_MONOTONIC);
	open_process(client, hello, pidfd, recording);

	struct process *process = &client->process;
	if (client->counts_calls)
		client->calls = call_counts_open(process, hello->call_table_fd);
	follow_rate(client);
	describe(client);
	if (process->has_wall && !procfs_shows_schedules())
		process_lacks_stacks(process, "there is no /proc, or no /proc/PID/schedstat");
	else if (process->has_wall && !process->pid)
		process_lacks_stacks(process, "it runs outside the collector's PID namespace");
	*out = TAKE(client);
	return true;
}

void client_free(struct client *client)
{
	channel_close(&client->channel);
	origin_release(client->process.origin);
	ARRAY_FOREACH(warning, client->process.warnings)
		free(*warning);
	free(client->process.warnings.items);
	free(client->command);
	free(client);
}

static void reconcile(struct client *client, int64_t now_ns, bool is_alive,
		      enum reconcile_reason reason)
{
	struct process *process = &client->process;
	describe(client);
	if (client->is_sampled)
		row_timeline_add_origin(
			&process->recording->timeline, process->origin,
			(struct interval){ process->born.time_ns ?: client->began_ns,
					   process->exec.time_ns ?: now_ns });
	round_reconcile(&client->process, now_ns, is_alive, reason);
	if (client->is_sampled)
		memory_reconcile(process, now_ns,
				 is_alive && (!client->exit_ns || client->is_waiting),
				 reason == RECONCILE_FINAL);
	call_counts_reconcile(client->calls, client->process.exec.time_ns ?: now_ns,
			      reason == RECONCILE_FINAL);
	jit_map_file_seek(&client->process, client->connected_ns);
}

void client_read(struct client *client, int64_t now_ns, bool has_ended)
{
	for (records_read(client, now_ns, has_ended); client->span_request;
	     records_read(client, now_ns, has_ended)) {
		AUTO_FREE struct wire_span *request = TAKE(client->span_request);
		if (!spans_admit(client, request))
			continue;
		reconcile(client, clock_ns(CLOCK_MONOTONIC), true, RECONCILE_FOR_FILE);
		spans_serve(client, request);
	}
	if (client->exit_ns)
		client_finish(client, client->exit_ns, true);
}

static bool can_be_polled(struct client *client, int64_t now_ns)
{
	/* Until a new module's record has been read, a stack in it could not be walked. */
	return client->is_sampled && !client->counts_calls && !client->is_finished &&
	       !client->process.exec.time_ns && !client->file_awaited_since_ns &&
	       client->rate != RATE_OFF && access_is_decided(&client->process, now_ns);
}

void client_attend(struct client *client, int64_t now_ns, int64_t round_ns, int64_t elapsed_ns)
{
	struct process *process = &client->process;
	follow_rate(client);
	poll_rate_end_round(&process->poll_rate);
	channel_beat(&client->channel, now_ns);
	AUTO_FREE char *command = command_line_read(process, now_ns - client->connected_ns);
	client_read(client, now_ns, false);
	call_counts_attend(client->calls);
	if (!can_be_polled(client, now_ns))
		return;
	if (command)
		origin_set_command(process->origin, command);
	round_poll(process, now_ns, round_ns, elapsed_ns);
	memory_attend(process, now_ns);
	if (now_ns - client->jit_map_sought_ns >= JIT_MAP_INTERVAL_NS &&
	    process->awake.list.count) {
		client->jit_map_sought_ns = now_ns;
		jit_map_file_seek(process, client->connected_ns);
	}
}

void client_flush(struct client *client, int64_t now_ns, enum reconcile_reason reason)
{
	client_read(client, now_ns, false);
	if (!client->is_finished)
		reconcile(client, now_ns, true, reason);
}

void client_finish(struct client *client, int64_t now_ns, bool is_alive)
{
	struct process *process = &client->process;
	if (client->is_finished)
		return;
	client->is_finished = true;
	reconcile(client, now_ns, is_alive, RECONCILE_FINAL);
	spans_leave(client);
	call_counts_free(TAKE(client->calls));
	while (process->threads)
		thread_free(process->threads);
	labels_free(process);
	memory_close(process);
	waits_close_process(process);
	rules_ahead_note_end(client);
	address_space_free(&process->space);
	access_close(process);
}
