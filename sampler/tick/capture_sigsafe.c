#include "sampler/tick/capture.h"

#include "common/numbers.h"
#include "common/tick_path.h"
#include "sampler/engine/engine.h"
#include "sampler/modules/coarse_clock.h"
#include "sampler/modules/modules.h"
#include "sampler/sys/kernel.h"
#include "sampler/sys/settings.h"
#include "sampler/tick/labels_and_pause.h"
#include "sampler/tick/script.h"
#include "sampler/tick/waits.h"
#include "sampler/transport/socket_transport.h"
#include "unwind/walk.h"

enum {
	MAX_STACK_COPY = 256 * 1024,
	MAX_FOREIGN_STACK_COPY =
		32 * 1024, /* Where a stack's end is unknown, most of it is not stack. */
	/* After a walk this deep, ticks are merged until they stand for so much per frame. That
	 * keeps the handler near 2% of the thread's time at any depth and rate. */
	DEEP_STACK = 2 * TRACE_CAPACITY,
	CPU_NS_PER_DEEP_FRAME = 250,
	DEEP_SCRIPT = 128,
	CPU_NS_PER_SCRIPT_FRAME = 20000,
	CACHE_LINE = 64,
	LOOK_UPS_WORTH_PREFETCHING = 20,
	MAX_PREFETCHED_STACK = 8 * 1024,
};
_Static_assert(sizeof(struct wire_sample) + sizeof(struct trace) + sizeof(struct script_stack) +
			       sizeof(struct wire_allocation) + sizeof(struct registers) +
			       2 * sizeof(struct wire_stack_copy) + MAX_STACK_COPY <=
		       WIRE_MAX_RECORD,
	       "a sample must fit in a record");

struct own_source {
	struct walk_source source;
	const struct rule_table *rules;
	struct thread *thread;
	const struct code_range *module; /* The last one found. */
	uintptr_t readable_page;
	bool guessing; /* From here on, an address may be none that the thread returns to. */
};

static const struct code_range *find_module(struct own_source *own, uint64_t address)
{
	if (!own->module || address < own->module->start || address >= own->module->end)
		own->module = modules_find(address);
	return own->module;
}

ON_TICK_PATH static const struct rule *look_up_rule(struct own_source *own, uint64_t address,
						    struct cached_rule *cached)
{
	const struct code_range *module = find_module(own, address);
	if (!module && !own->guessing)
		module = modules_discover(address);
	if (!module)
		return &rule_no_table;
	const struct rule *rule =
		rule_table_find(own->rules, module->identity, address - module->bias);
	/* A leaf takes no caller's place, as it seldom comes again in a large program. */
	if (rule && rule->kind != RULE_NO_TABLE &&
	    (own->thread->trace.depth > 0 || !cached->address))
		*cached = (struct cached_rule){ address, *rule };
	return rule;
}

ON_TICK_PATH static const struct rule *find_rule(struct walk_source *source, uint64_t address)
{
	struct own_source *own = (struct own_source *)source;
	own->thread->look_ups++;
	struct cached_rule *cached = recent_rules_entry(&own->thread->rules, address);
	const struct rule *rule = address && cached->address == address
					  ? &cached->rule
					  : look_up_rule(own, address, cached);
	own->guessing |= rule && (rule->kind == RULE_NO_TABLE ||
				  rule->flags & (RULE_INFERRED | RULE_SWITCHES));
	return rule;
}

static bool read_code(struct walk_source *source, uint64_t address, void *out, size_t size)
{
	const struct code_range *module = find_module((struct own_source *)source, address);
	if (!module || address + size > module->end)
		return false;
	if (!modules_is_permanent(module))
		return read_own_memory(out, address, size) == size;
	memcpy(out, (const void *)address, size);
	return true;
}

static bool read_word(struct walk_source *source, uint64_t address, uint64_t *out)
{
	struct own_source *own = (struct own_source *)source;
	uintptr_t page = align_down(address, PAGE_BYTES);
	if (address % sizeof *out || !page ||
	    (page != own->readable_page && !page_is_readable(page)))
		return false;
	own->readable_page = page;
	memcpy(out, (const void *)address, sizeof *out);
	return true;
}

static bool on_thread_stack(const struct thread *thread, uintptr_t sp)
{
	return sp >= thread->stack_low && sp < thread->stack_top;
}

/* Each step of a walk waits for the one before it, whereas these fetches overlap. */
static void prefetch(uintptr_t start, size_t size)
{
	for (size_t offset = 0; offset < size; offset += CACHE_LINE)
		__builtin_prefetch((const void *)(start + offset));
}

ON_TICK_PATH static enum walk_end walk(struct thread *thread, const struct connection *connection,
				       struct registers *registers, size_t mark_count)
{
	struct own_source own = { .source = { .find_rule = find_rule,
					      .read_code = read_code,
					      .read_word = read_word,
					      .root_sp = thread->root_sp,
					      .marks = thread->script.marks,
					      .mark_count = mark_count },
				  .rules = &connection->rules,
				  .thread = thread };
	recent_rules_prepare(&thread->rules, modules_unloads);
	if (thread->look_ups > LOOK_UPS_WORTH_PREFETCHING)
		prefetch((uintptr_t)&thread->rules, sizeof thread->rules);
	thread->look_ups /= 2;
	uintptr_t sp = registers->value[DW_SP];
	if (on_thread_stack(thread, sp)) {
		own.source.low = sp - RED_ZONE;
		own.source.high = thread->stack_top;
		own.source.window = (const uint8_t *)own.source.low;
		prefetch(sp, MIN(thread->stack_top - sp, MAX_PREFETCHED_STACK));
	}
	thread->trace.depth = 0;
	return walk_stack(&own.source, registers, &thread->trace);
}

/* What is to be copied: from each SP, so many bytes, the red zone included. */
struct copy_plan {
	size_t count;
	uintptr_t sps[2];
	size_t sizes[2];
};

static struct copy_plan plan_copies(const struct thread *thread,
				    const struct connection *connection, uintptr_t sp)
{
	bool in_handler =
		stack_holds(thread->program_stack, sp) || stack_holds(own_stack(thread), sp);
	struct copy_plan plan = { .count = 1 + in_handler, .sps = { sp, thread->interrupted_sp } };
	size_t limit =
		(connection->socket >= 0 ? SOCKET_MAX_STACK_COPY : MAX_STACK_COPY) / plan.count;
	for (size_t i = 0; i < plan.count; i++) {
		size_t rest = on_thread_stack(thread, plan.sps[i]) ? thread->stack_top - plan.sps[i]
								   : MAX_FOREIGN_STACK_COPY;
		plan.sizes[i] = align_up(MIN(rest + RED_ZONE, limit), sizeof(uint64_t));
	}
	return plan;
}

static void append_stacks(const struct thread *thread, void *slot,
			  const struct registers *registers, const struct copy_plan *plan)
{
	memcpy(slot, registers, sizeof *registers);
	struct wire_stack_copy *copy = (void *)((char *)slot + sizeof *registers);
	for (size_t i = 0; i < plan->count; i++) {
		uintptr_t address = plan->sps[i] - RED_ZONE;
		size_t (*read)(void *, uintptr_t, size_t) = on_thread_stack(thread, plan->sps[i])
								    ? read_lasting_memory
								    : read_own_memory;
		size_t size = read(copy->bytes, address, plan->sizes[i]);
		if (size == 0) { /* The red zone may reach into a guard page. */
			address += RED_ZONE;
			size = read(copy->bytes, address, plan->sizes[i] - RED_ZONE);
		}
		*copy = (struct wire_stack_copy){ address, align_down(size, sizeof(uint64_t)) };
		copy = (void *)(copy->bytes + copy->size);
	}
}

/* Returns a record that is yet to be committed, with `spare` bytes at its end; or NULL. */
ON_TICK_PATH static struct wire_sample *write_stack(struct thread *thread,
						    struct connection *connection,
						    struct registers *registers, unsigned flags,
						    size_t spare)
{
	bool is_scripted = connection->ring.control->interpreter.kind &&
			   script_take(thread, connection, registers->value[DW_SP]);
	struct script_counts script =
		is_scripted ? thread->script.counts : (struct script_counts){ 0 };
	enum walk_end end = walk(thread, connection, registers, script.entries);
	const struct trace *trace = &thread->trace;
	thread->least_weight_ns =
		trace->depth > DEEP_STACK ? (int64_t)trace->depth * CPU_NS_PER_DEEP_FRAME : 0;
	if (script.frames > DEEP_SCRIPT)
		thread->least_weight_ns += (int64_t)script.frames * CPU_NS_PER_SCRIPT_FRAME;
	modules_announce(connection, -1);

	bool unfinished = end == WALK_NEEDS_RULE || end == WALK_NEEDS_REGISTER;
	size_t count = trace_count(trace),
	       size = sizeof(struct wire_sample) + count * sizeof(uint64_t);
	struct copy_plan plan = plan_copies(thread, connection, registers->value[DW_SP]);
	if (is_scripted) {
		size += script_packed_size(script);
		flags |= WIRE_SAMPLE_SCRIPTED;
	}
	if (unfinished) {
		size += sizeof *registers + plan.count * sizeof(struct wire_stack_copy) +
			plan.sizes[0] + plan.sizes[1];
		flags |= WIRE_SAMPLE_UNFINISHED | (plan.count == 2 ? WIRE_SAMPLE_TWO_STACKS : 0);
	}
	struct wire_sample *sample = ring_reserve(&connection->ring, WIRE_SAMPLE, size + spare);
	if (!sample) {
		if (connection->socket >= 0)
			socket_transport_pump(connection);
		return NULL;
	}
	sample->header.flags = flags | (end == WALK_ROOT ? WIRE_SAMPLE_ROOTED : 0);
	sample->tid = thread->tid;
	sample->frame_count = count;
	sample->omitted = trace_omitted(trace);
	sample->weight_ns = 0;
	sample->time_ns = coarse_clock_ns();
	for (size_t i = 0; i < count; i++)
		sample->frames[i] = trace_frame(trace, i);
	void *rest = is_scripted ? script_pack(sample->frames + count, &thread->script)
				 : sample->frames + count;
	if (unfinished)
		append_stacks(thread, rest, registers, &plan);
	return sample;
}

bool capture_allocation(struct connection *connection, struct registers *registers,
			const struct wire_allocation *allocation)
{
	struct thread *thread = current_thread;
	struct wire_sample *sample =
		thread ? write_stack(thread, connection, registers, WIRE_SAMPLE_ALLOCATION,
				     sizeof *allocation)
		       : ring_reserve(&connection->ring, WIRE_SAMPLE,
				      sizeof *sample + sizeof *allocation);
	if (!sample)
		return false;
	if (!thread) { /* It is ending, or is one of libc's own, so there is no room for a walk. */
		memset(&sample->header + 1, 0, sizeof *sample - sizeof sample->header);
		sample->header.flags = WIRE_SAMPLE_ALLOCATION;
		sample->tid = kernel_tid();
	}
	memcpy((char *)sample + sample->header.size - sizeof *allocation, allocation,
	       sizeof *allocation);
	connection_commit(connection, &sample->header);
	return true;
}

ON_TICK_PATH static void take_sample(struct thread *thread, struct connection *connection,
				     const ucontext_t *context, int64_t weight_ns, unsigned flags)
{
	struct registers registers;
	registers_from_signal(&registers, &context->uc_mcontext);
	struct wire_sample *sample = write_stack(thread, connection, &registers, flags, 0);
	if (!sample) {
		ring_count_loss(&connection->ring, thread->tid, weight_ns);
		return;
	}
	sample->weight_ns = weight_ns;
	connection_commit(connection, &sample->header);
	if (atomic_load_explicit(&connection->ring.control->has_locks, memory_order_relaxed))
		waits_note_locks(thread, connection);
}

ON_TICK_PATH void capture_tick(const struct delivery *tick)
{
	struct thread *thread = current_thread;
	const siginfo_t *info = tick->info;
	const ucontext_t *context = tick->context;
	unsigned kernel_work = info->si_code == POLL_IN ? 0 : kernel_work_before(context);
	int64_t weight_ns = engine_weigh(thread, info, kernel_work);
	thread->owed_ns += weight_ns;
	if (weight_ns == 0 || thread->owed_ns < thread->least_weight_ns)
		return;
	weight_ns = thread->owed_ns;
	thread->owed_ns = 0;

	struct connection *connection =
		engine_is_retired() ? NULL : connection_maintain(&thread->watch, weight_ns);
	if (connection && connection->ring.control->notice_kind == WIRE_NOTICE_STOP)
		engine_retire();
	if (engine_is_retired()) {
		engine_stop(thread);
	} else if (connection && (settings.exact_modes || !engine_follow(thread, connection))) {
		if (connection->socket >= 0)
			socket_transport_pump(connection);
	} else if (connection) {
		if (thread->epoch != connection->epoch)
			thread_report(connection, WIRE_THREAD_BEGIN, WIRE_THREAD_RESUMED);
		if (thread->known_renames !=
		    atomic_load_explicit(&thread_renames, memory_order_relaxed))
			thread_report(connection, WIRE_THREAD_NAME, 0);
		if (sample_is_admitted(thread, connection, weight_ns))
			take_sample(thread, connection, context, weight_ns, kernel_work);
	}
}
