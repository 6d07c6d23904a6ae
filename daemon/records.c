#include "daemon/records.h"

#include "common/clock.h"
#include "common/markers.h"
#include "daemon/call_counts.h"
#include "daemon/faults.h"
#include "daemon/observer.h"
#include "daemon/spans.h"
#include "daemon/state.h"
#include "daemon/steering.h"
#include "daemon/unwinder.h"

enum {
	MAX_RECORDS_PER_READ =
		1 << 16, /* As many as the usual ring holds; then others get a turn. */
	MAX_THREADS = 1 << 16,
	MAX_MODULES = 1 << 13,
	MAX_OMITTED = 1 << 24,
};
#define MAX_WEIGHT_NS (3600 * SECOND_NS)
#define MAX_CLOCK_NS (INT64_C(1) << 60)
#define FILE_PATIENCE_NS (20 * MILLISECOND_NS)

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
	return now_ns - client->file_awaited_since_ns < FILE_PATIENCE_NS;
}

static void take_module(struct client *client, const struct wire_module *module)
{
	client->file_awaited_since_ns = 0;
	if (client->space.modules.count >= MAX_MODULES)
		return;
	struct binary *binary = binary_for_module(
		module, &(struct file_sources){ client->procfs_pid, client->memory_fd, -1 });
	call_counts_add_module(client, module->identity, binary);
	address_space_add(&client->space, module, binary);
	if (module->header.flags & WIRE_MODULE_PROGRAM)
		recording_set_program(client->recording, binary);
}

/* A time that cannot be, as in another time namespace, gives way to the time of reading. */
static int64_t time_of(const struct wire_thread *report)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	return report->time_ns > 0 && report->time_ns <= now_ns ? report->time_ns : now_ns;
}

/* A thread whose beginning was dropped, or came before this connection, begins now. */
static struct thread *thread_for(struct client *client, uint32_t tid, int64_t now_ns)
{
	struct thread *thread = thread_find(client, tid);
	if (thread && thread->missed_ns && now_ns - thread->missed_ns >= LAST_WORDS_NS)
		observer_note_hidden(client);
	if (thread)
		return thread->is_finished ? NULL : thread;
	return HASH_COUNT(client->threads) < MAX_THREADS ? thread_begin(client, tid, now_ns, -1)
							 : NULL;
}

static void record_start_up(struct thread *thread, const struct wire_thread *report)
{
	const struct client *client = thread->client;
	int64_t cpu_ns = MAX(0, report->cpu_ns - client->born.cpu_ns);
	int64_t waited_ns =
		client->born.time_ns ? thread->began_ns - client->born.time_ns - cpu_ns : 0;
	AUTO_STACK struct stack *marker = stack_of_marker(MARKER_START_UP);
	ledger_record(&thread->ledger, &(struct entry){ marker, STATE_COMPUTING, 0, cpu_ns });
	if (client->has_wall && waited_ns > 0)
		ledger_record(&thread->ledger,
			      &(struct entry){ marker, STATE_BLOCKED, 0, waited_ns });
}

static void begin_thread(struct client *client, const struct wire_thread *report)
{
	bool resumed = report->header.flags & WIRE_THREAD_RESUMED;
	struct thread *thread = resumed ? thread_find(client, report->tid) : NULL;
	if (!thread && HASH_COUNT(client->threads) < MAX_THREADS) {
		thread = thread_begin(client, report->tid, time_of(report), report->cpu_ns);
		thread->sleeps_when_settled = report->sleeps;
	}
	if (!thread || thread->is_finished)
		return;
	thread_take_report(thread, report);
	thread->sleeps = -1;
	if (report->header.flags & WIRE_THREAD_FIRST) {
		record_start_up(thread, report);
		recording_reach_back(client->recording, thread->began_ns);
	} else if (!resumed && !steering_is_paused(client)) {
		thread->ledger.start_up_ns = MAX(0, report->cpu_ns);
	}
}

static void take_report(struct client *client, const struct wire_thread *report)
{
	if (report->cpu_ns > MAX_CLOCK_NS)
		return;
	if (report->header.type == WIRE_THREAD_BEGIN) {
		if (!client->origin->counts_calls)
			begin_thread(client, report);
		return;
	}
	struct thread *thread = thread_find(client, report->tid);
	if (thread && thread->missed_ns && time_of(report) - thread->missed_ns >= LAST_WORDS_NS)
		observer_note_hidden(client);
	if (thread && !thread->is_finished) {
		thread_take_report(thread, report);
		if (report->header.type != WIRE_EXEC)
			thread_end(thread, time_of(report));
	}
	if (report->header.type == WIRE_THREAD_END)
		steering_forget_thread(client, report->tid);
	if (report->header.type == WIRE_EXEC)
		client->exec = (struct exec_point){ time_of(report), MAX(0, report->cpu_ns) };
	if (report->header.type == WIRE_EXIT) {
		client->is_waiting = report->header.flags & WIRE_EXIT_WAITING;
		client_finish(client, time_of(report), true);
	}
}

static void publish_page(void *client, const struct loaded_module *module, uint64_t elf_addr,
			 const struct rule_page *page)
{
	channel_send_rules(&((struct client *)client)->channel, module->identity,
			   binary_rules(module->binary), elf_addr, page);
}

static void load_trace(struct trace *trace, const struct wire_sample *sample)
{
	trace->depth = 0;
	for (uint32_t i = 0; i < sample->frame_count; i++) {
		if (i == TRACE_INNER && sample->frame_count == TRACE_CAPACITY)
			trace->depth += sample->omitted;
		trace_push(trace, sample->frames[i]);
	}
}

/* Takes a wire_stack_copy off the front of `rest`. */
static bool take_copy(struct stack_copy *rest, struct stack_copy *out)
{
	const struct wire_stack_copy *copy = (const void *)rest->bytes;
	if (rest->size < sizeof *copy || copy->size > rest->size - sizeof *copy ||
	    copy->size % sizeof(uint64_t))
		return false;
	*out = (struct stack_copy){ copy->address, copy->size, copy->bytes };
	rest->bytes = copy->bytes + copy->size;
	rest->size -= sizeof *copy + copy->size;
	return true;
}

/* Returns a reference, or NULL if the sample's parts do not fit in it. */
static struct stack *stack_of_sample(struct thread *thread, const struct wire_sample *sample)
{
	size_t room = sample->header.size - sizeof *sample,
	       frames_size = sample->frame_count * sizeof *sample->frames;
	if (sample->frame_count > TRACE_CAPACITY || frames_size > room ||
	    sample->omitted > MAX_OMITTED)
		return NULL;
	struct client *client = thread->client;
	struct trace trace;
	load_trace(&trace, sample);
	if (!(sample->header.flags & WIRE_SAMPLE_UNFINISHED))
		return address_space_resolve(&client->space, &trace,
					     sample->header.flags & WIRE_SAMPLE_ROOTED);

	const struct registers *registers = (const void *)(sample->frames + sample->frame_count);
	if (room - frames_size < sizeof *registers)
		return NULL;
	struct stack_copy rest = { .size = room - frames_size - sizeof *registers,
				   .bytes = (const void *)(registers + 1) },
			  copy;
	struct unwinder unwinder = { .space = &client->space,
				     .root_sp = thread->root_sp,
				     .memory_fd = -1,
				     .on_page = publish_page,
				     .context = client };
	if (!take_copy(&rest, &copy) || (sample->header.flags & WIRE_SAMPLE_TWO_STACKS &&
					 !take_copy(&rest, &unwinder.interrupted)))
		return NULL;
	return unwinder_finish(&unwinder, *registers, &copy, &trace);
}

static void reject(const struct client *client)
{
	fault(FAULT_BAD_RECORD, "process %d sent a damaged record", client->pid);
}

/* Returns a reference. */
static struct stack *file_sample(struct thread *thread, const struct wire_sample *sample)
{
	if (sample->header.flags & WIRE_SAMPLE_PAUSED)
		return paused_stack();
	AUTO_STACK struct stack *stack = stack_of_sample(thread, sample);
	if (stack)
		return steering_file_tick(thread, stack);
	reject(thread->client);
	return stack_of_marker(MARKER_LOST);
}

static bool is_possible_weight(int64_t weight_ns)
{
	return weight_ns > 0 && weight_ns <= MAX_WEIGHT_NS;
}

static void take_sample(struct client *client, const struct wire_sample *sample, int64_t now_ns)
{
	if (!sample || !is_possible_weight(sample->weight_ns)) {
		reject(client);
		return;
	}
	struct thread *thread =
		client->origin->counts_calls ? NULL : thread_for(client, sample->tid, now_ns);
	if (!thread)
		return;
	AUTO_STACK struct stack *stack = file_sample(thread, sample);
	unsigned flags = sample->header.flags;
	thread_add_tick(thread, stack,
			flags & WIRE_SAMPLE_SYSTEM_CALL	 ? STATE_RUNNING_SYSTEM_CALL
			: flags & WIRE_SAMPLE_PAGE_FAULT ? STATE_RUNNING_PAGE_FAULT
							 : STATE_COMPUTING,
			sample->weight_ns);
}

/* The time of a thread that is not known is left to the clocks to account for. */
static void take_loss(void *context, uint32_t tid, int64_t weight_ns)
{
	struct client *client = context;
	struct thread *thread = thread_find(client, tid);
	AUTO_STACK struct stack *marker = stack_of_marker(MARKER_LOST);
	if (thread && !thread->is_finished && is_possible_weight(weight_ns))
		thread_add_tick(thread, marker, STATE_COMPUTING, weight_ns);
	client_count_loss(client, is_possible_weight(weight_ns) ? weight_ns : 0);
}

/* Counts of losses overtake the records, so the thread's beginning may be yet to come. */
static void take_loss_or_put_back(void *context, uint32_t tid, int64_t weight_ns)
{
	struct client *client = context;
	if (tid && !thread_find(client, tid))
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

/* Types that this version does not know are passed over. */
static void take_record(struct client *client, const struct wire_header *record, int64_t now_ns)
{
	const struct wire_lost *lost = AS(wire_lost, record);
	switch (record->type) {
	case WIRE_MODULE:
		if (record_as_module(record))
			take_module(client, record_as_module(record));
		else
			reject(client);
		break;
	case WIRE_MODULE_GONE:
		if (AS(wire_module_gone, record))
			address_space_remove(&client->space,
					     ((const struct wire_module_gone *)record)->start);
		break;
	case WIRE_THREAD_BEGIN:
	case WIRE_THREAD_END:
	case WIRE_EXEC:
	case WIRE_EXIT:
		take_losses(client, true); /* Before their thread's accounts close. */
		if (AS(wire_thread, record))
			take_report(client, AS(wire_thread, record));
		else
			reject(client);
		break;
	case WIRE_EXEC_FAILED:
		client->exec = (struct exec_point){ 0 };
		break;
	case WIRE_SAMPLE:
		take_sample(client, AS(wire_sample, record), now_ns);
		break;
	case WIRE_LOST:
		if (lost)
			take_loss(client, lost->tid, lost->weight_ns);
		break;
	case WIRE_LABELS:
		if (AS(wire_labels, record))
			steering_take_labels(client, AS(wire_labels, record));
		break;
	case WIRE_PAUSE:
		if (AS(wire_pause, record))
			steering_take_pause(client, AS(wire_pause, record));
		break;
	case WIRE_SPAN:
		if (AS(wire_span, record))
			spans_take_request(client, AS(wire_span, record));
		break;
	case WIRE_PACE:
		if (AS(wire_pace, record))
			client_take_pace(client, AS(wire_pace, record));
		break;
	case WIRE_SPAWN:
		client->spawns++;
		break;
	case WIRE_ENGINE_USED:
		recording_comment(client->recording, "engine", (const char *)(record + 1));
		break;
	case WIRE_WARNING:
		client_warn(client, (const char *)(record + 1));
		break;
	default:
		break;
	}
}

void records_read(struct client *client, int64_t now_ns, bool has_ended)
{
	const struct wire_header *record = NULL;
	for (int i = 0; i < MAX_RECORDS_PER_READ && !client->is_finished &&
			(record = channel_peek(&client->channel, has_ended, now_ns));
	     i++) {
		const struct wire_module *module =
			record->type == WIRE_MODULE ? record_as_module(record) : NULL;
		if (module && !has_ended && awaits_file(client, module, now_ns))
			break;
		channel_accept(&client->channel);
		client->heard_ns = now_ns;
		take_record(client, record, now_ns);
	}
	take_losses(client, record != NULL);
	steering_read_pause(client);
}
