#include "daemon/collector/ingest/records.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/faults.h"
#include "common/os/root.h"
#include "daemon/collector/aggregate/state.h"
#include "daemon/collector/heap/memory.h"
#include "daemon/collector/ingest/hello.h"
#include "daemon/collector/ingest/sample_stack.h"
#include "daemon/collector/ingest/thread_reports.h"
#include "daemon/collector/instrument/call_counts.h"
#include "daemon/collector/offcpu/round.h"
#include "daemon/collector/target/labels.h"
#include "daemon/collector/waits/locks.h"
#include "daemon/collector/waits/marks.h"

enum {
	MAX_RECORDS_PER_READ =
		1 << 16, /* As many as the usual ring holds; then others get a turn. */
	MAX_MODULES = 1 << 13,
	/* More than this in one round, and the rounds had better not be long. */
	FEW_SAMPLES = 16,
	FEW_BYTES = 192 * 1024,
};
#define MAX_WEIGHT_NS (3600 * SECOND_NS)
#define FILE_TIMEOUT_NS (20 * MILLISECOND_NS)

/* The record as that type, or NULL if it is too short for it. */
#define AS(type, record) \
	((record)->size >= sizeof(struct type) ? (const struct type *)(record) : NULL)

const struct wire_module *record_as_module(const struct wire_header *record)
{
	const struct wire_module *module = AS(wire_module, record);
	return module && module->start < module->end && module->build_id_size <= WIRE_MAX_BUILD_ID
		       ? module
		       : NULL;
}

/* Its file travels on the socket, and may be a moment behind the ring. */
static bool awaits_file(struct client *client, const struct wire_module *module, int64_t now_ns)
{
	if (!(module->header.flags & WIRE_MODULE_FILE_SENT) || binary_is_at_hand(module))
		return false;
	if (!client->file_awaited_since_ns)
		client->file_awaited_since_ns = now_ns;
	return now_ns - client->file_awaited_since_ns < FILE_TIMEOUT_NS;
}

static void seek_interpreter(struct client *client, struct binary *binary, uint64_t bias)
{
	struct scripts *scripts = &client->process.space.scripts;
	bool had_one = scripts->interpreter.kind;
	const char *problem =
		client->counts_calls ? NULL : scripts_meet_module(scripts, binary, bias);
	if (problem)
		process_warn(&client->process, problem);
	if (!had_one && scripts->interpreter.kind)
		channel_set_interpreter(&client->channel, &scripts->interpreter);
}

static void take_module(struct client *client, const struct wire_module *module, int64_t now_ns)
{
	client->file_awaited_since_ns = 0;
	if (client->process.space.modules.count >= MAX_MODULES)
		return;
	AUTO_CLOSE int root = client->had_own_root_ns == now_ns
				      ? OWN_ROOT
				      : procfs_open_other_root(client->process.procfs_pid);
	client->had_own_root_ns = root == OWN_ROOT ? now_ns : 0;
	struct binary *binary = binary_for_module(
		module, &(struct file_sources){ client->process.procfs_pid, root,
						client->process.memory_fd, -1, 0 });
	call_counts_add_module(client->calls, module->identity, binary);
	address_space_add(&client->process.space, module, binary);
	seek_interpreter(client, binary, module->bias);
	if (module->header.flags & WIRE_MODULE_PROGRAM)
		recording_set_program(client->process.recording, binary);
}

static void reject(const struct client *client)
{
	fault(FAULT_BAD_RECORD, "process %d sent a damaged record", client->process.pid);
}

static bool is_possible_weight(int64_t weight_ns)
{
	return weight_ns > 0 && weight_ns <= MAX_WEIGHT_NS;
}

/* A thread allocates before it is announced, and after its end. */
static void take_allocation(struct client *client, const struct wire_sample *sample, int64_t now_ns)
{
	static struct thread stranger;
	struct wire_allocation allocation;
	if (sample->header.size < sizeof *sample + sizeof allocation) {
		reject(client);
		return;
	}
	memcpy(&allocation, (const char *)sample + sample->header.size - sizeof allocation,
	       sizeof allocation);
	stranger.tid = sample->tid;
	stranger.process = &client->process;
	struct thread *thread = thread_find(&client->process, sample->tid) ?: &stranger;
	AUTO_STACK struct stack *stack = stack_of_sample(thread, sample, client);
	if (stack)
		memory_take_allocation(thread, stack, &allocation, now_ns);
	else
		reject(client);
}

static void take_sample(struct client *client, const struct wire_sample *sample, int64_t now_ns)
{
	if (sample && sample->header.flags & WIRE_SAMPLE_ALLOCATION) {
		take_allocation(client, sample, now_ns);
		return;
	}
	if (!sample || !is_possible_weight(sample->weight_ns)) {
		reject(client);
		return;
	}
	struct thread *thread =
		client->counts_calls ? NULL : thread_for_sample(client, sample->tid, now_ns);
	if (!thread)
		return;
	unsigned flags = sample->header.flags;
	bool is_paused = flags & WIRE_SAMPLE_PAUSED;
	AUTO_STACK struct stack *stack = is_paused ? NULL : stack_of_sample(thread, sample, client);
	if (!stack && !is_paused) {
		reject(client);
		thread_add_loss(thread, sample->weight_ns);
		return;
	}
	thread_add_tick(thread, stack,
			flags & WIRE_SAMPLE_SYSTEM_CALL	 ? STATE_RUNNING_SYSTEM_CALL
			: flags & WIRE_SAMPLE_PAGE_FAULT ? STATE_RUNNING_PAGE_FAULT
							 : STATE_COMPUTING,
			sample->weight_ns, time_of_sample(client, sample));
}

/* The time of a thread that is not known is left to the clocks to account for. */
static void take_loss(void *context, uint32_t tid, int64_t weight_ns)
{
	struct client *client = context;
	struct thread *thread = thread_find(&client->process, tid);
	weight_ns = is_possible_weight(weight_ns) ? weight_ns : 0;
	if (thread && !thread->is_finished && weight_ns)
		thread_add_loss(thread, weight_ns);
	struct process *process = &client->process;
	process->recording->lost_samples += MAX(1, weight_ns / MAX(process->period_ns, 1));
	AUTO_FREE char *warning =
		xasprintf("%s: the collector fell behind, so some samples were lost",
			  process->origin->program);
	recording_comment(process->recording, "warning", warning);
}

/* Counts of losses overtake the records, so the thread's beginning may be yet to come. */
static void take_loss_or_put_back(void *context, uint32_t tid, int64_t weight_ns)
{
	struct client *client = context;
	if (tid && !thread_find(&client->process, tid))
		ring_count_loss(&client->channel.ring, tid, weight_ns);
	else
		take_loss(client, tid, weight_ns);
}

static void take_losses(struct client *client, bool more_may_follow)
{
	if (client->channel.ring.control)
		ring_take_losses(&client->channel.ring,
				 more_may_follow ? take_loss_or_put_back : take_loss, client);
}

static void take_rate(struct client *client, const struct wire_rate *report)
{
	if (!client->process.engine || !report->engine ||
	    !hello_is_possible_rate(report->engine, report->rate))
		return;
	client->process.engine = report->engine;
	client->process.period_ns = report->rate;
	if (client->rate == RATE_OWN)
		client->own_period_ns = report->rate;
}

static void take_pause(struct process *process, const struct wire_pause *record)
{
	poll_rate_note_activity(&process->poll_rate);
	process->pause_address = record->address;
	round_set_paused(process, record->is_paused);
}

static void take_wake(struct client *client, const struct wire_wake *record)
{
	struct thread *thread = thread_find(&client->process, record->tid);
	if (record->header.type == WIRE_HELD && thread && !thread->is_finished)
		locks_take_held(thread, record->address);
	if (record->header.type == WIRE_WAKE && record->time_ns > 0 &&
	    record->time_ns < INT64_MAX / 2)
		marks_take_wake(&client->process, record->address, record->tid,
				record->time_ns + client->clock_shift_ns);
}

static void take_record(struct client *client, const struct wire_header *record, int64_t now_ns)
{
	const struct wire_lost *lost = AS(wire_lost, record);
	switch (record->type) {
	case WIRE_HELLO:       /* A guarded one has been read from here already. */
	case WIRE_MODULE_FILE: /* On the socket transport; the file is sought by its path. */
		break;
	case WIRE_MODULE:
		if (record_as_module(record))
			take_module(client, record_as_module(record), now_ns);
		else
			reject(client);
		break;
	case WIRE_MODULE_GONE:
		if (AS(wire_module_gone, record))
			address_space_remove(&client->process.space,
					     ((const struct wire_module_gone *)record)->start);
		break;
	case WIRE_THREAD_BEGIN:
	case WIRE_THREAD_END:
	case WIRE_THREAD_NAME:
	case WIRE_EXEC:
	case WIRE_EXIT:
		take_losses(client, true); /* Before their thread's accounts close. */
		if (AS(wire_thread, record))
			thread_reports_take(client, AS(wire_thread, record));
		else
			reject(client);
		break;
	case WIRE_CLOCKS:
		if (AS(wire_clocks, record))
			thread_reports_take_clocks(client, AS(wire_clocks, record));
		break;
	case WIRE_EXEC_FAILED:
		client->process.exec = (struct exec_point){ 0 };
		client->was_exec_sought = false;
		break;
	case WIRE_SAMPLE:
		take_sample(client, AS(wire_sample, record), now_ns);
		break;
	case WIRE_SCRIPT_CODE:
		if (!AS(wire_script_code, record) ||
		    !scripts_add_code(&client->process.space.scripts, AS(wire_script_code, record),
				      record->size))
			reject(client);
		break;
	case WIRE_WAKE:
	case WIRE_HELD:
		if (AS(wire_wake, record))
			take_wake(client, AS(wire_wake, record));
		break;
	case WIRE_RELEASE:
		if (AS(wire_release, record))
			memory_take_release(&client->process, AS(wire_release, record));
		break;
	case WIRE_HEAP_LOSS:
		if (AS(wire_heap_loss, record))
			memory_take_loss(&client->process, AS(wire_heap_loss, record));
		break;
	case WIRE_LOST:
		if (lost)
			take_loss(client, lost->tid, lost->weight_ns);
		break;
	case WIRE_LABELS:
		if (AS(wire_labels, record))
			labels_take(&client->process, AS(wire_labels, record));
		break;
	case WIRE_PAUSE:
		if (AS(wire_pause, record))
			take_pause(&client->process, AS(wire_pause, record));
		break;
	case WIRE_SPAN:
		if (AS(wire_span, record))
			client->span_request = xmemdup(record, record->size + 1);
		break;
	case WIRE_RATE:
		if (AS(wire_rate, record))
			take_rate(client, AS(wire_rate, record));
		break;
	case WIRE_SPAWN:
		client->spawns++;
		client->spawned_ns = client->spawned_ns ?: now_ns;
		poll_rate_note_child(&client->process.poll_rate, now_ns);
		break;
	case WIRE_ENGINE_USED:
		recording_comment(client->process.recording, "engine", (const char *)(record + 1));
		break;
	case WIRE_WARNING:
		process_warn(&client->process, (const char *)(record + 1));
		break;
	default:
		reject(client);
	}
}

void records_read_modules(struct client *client, int64_t now_ns)
{
	for (int i = 0; i < MAX_MODULES && !client->is_finished; i++) {
		const struct wire_header *record = channel_peek(&client->channel, false, now_ns);
		if (record && record->type == WIRE_HELLO) { /* A guarded one. */
			channel_accept(&client->channel);
			continue;
		}
		const struct wire_module *module =
			record && record->type == WIRE_MODULE ? record_as_module(record) : NULL;
		if (!module || awaits_file(client, module, now_ns))
			return;
		channel_accept(&client->channel);
		take_module(client, module, now_ns);
	}
}

void records_read(struct client *client, int64_t now_ns, bool has_ended)
{
	if (client->is_finished)
		return;
	const struct wire_header *record = NULL;
	size_t samples = 0, bytes = 0;
	for (int i = 0; i < MAX_RECORDS_PER_READ && !client->exit_ns && !client->span_request &&
			(record = channel_peek(&client->channel, has_ended, now_ns));
	     i++) {
		const struct wire_module *module =
			record->type == WIRE_MODULE ? record_as_module(record) : NULL;
		if (module && !has_ended && awaits_file(client, module, now_ns))
			break;
		channel_accept(&client->channel);
		client->heard_ns = now_ns;
		samples += record->type == WIRE_SAMPLE;
		bytes += record->size;
		take_record(client, record, now_ns);
	}
	if (samples > FEW_SAMPLES || bytes > FEW_BYTES)
		poll_rate_note_backlog(&client->process.poll_rate);
	client->drained_ns = record ? client->drained_ns : now_ns;
	take_losses(client, record != NULL);
	round_read_pause(&client->process);
}
