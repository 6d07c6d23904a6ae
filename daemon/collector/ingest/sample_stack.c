#include "daemon/collector/ingest/sample_stack.h"

#include "daemon/collector/ingest/rules_ahead.h"
#include "daemon/collector/target/script_reading.h"
#include "daemon/collector/target/unwinder.h"

enum { MAX_OMITTED = 1 << 24 };

/* The sampler's table tells which of the pages it has lacked. */
static void publish_page(void *context, struct loaded_module *module, uint64_t elf_addr,
			 const struct rule_page *page)
{
	struct client *client = context;
	uint32_t used = client->channel.rules.used;
	channel_send_rules(&client->channel, module->identity, elf_addr, page);
	if (client->channel.rules.used == used || module->missed_tick == client->ticks)
		return;
	module->missed_tick = client->ticks;
	rules_ahead_note_miss(client, module);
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

/* Takes a packed script_stack off the front of `rest`. */
static bool take_script(struct stack_copy *rest, struct script_stack *out)
{
	if (rest->size < sizeof out->counts)
		return false;
	memcpy(&out->counts, rest->bytes, sizeof out->counts);
	size_t size = script_packed_size(out->counts),
	       frames_size = out->counts.frames * sizeof *out->frames;
	if (out->counts.frames > SCRIPT_MOST_FRAMES || out->counts.entries > SCRIPT_MOST_ENTRIES ||
	    size > rest->size)
		return false;
	memcpy(out->marks, rest->bytes + sizeof out->counts,
	       out->counts.entries * sizeof *out->marks);
	memcpy(out->frames, rest->bytes + size - frames_size, frames_size);
	rest->bytes += size;
	rest->size -= size;
	return true;
}

struct stack *stack_of_sample(struct thread *thread, const struct wire_sample *sample,
			      struct client *client)
{
	size_t room = sample->header.size - sizeof *sample,
	       frames_size = sample->frame_count * sizeof *sample->frames;
	if (sample->frame_count > TRACE_CAPACITY || frames_size > room ||
	    sample->omitted > MAX_OMITTED)
		return NULL;
	client->ticks++;
	struct trace trace;
	load_trace(&trace, sample);
	struct capture capture = { .trace = &trace,
				   .is_rooted = sample->header.flags & WIRE_SAMPLE_ROOTED,
				   .on_page = publish_page,
				   .context = client };
	struct stack_copy rest = { .size = room - frames_size,
				   .bytes = (const void *)(sample->frames + sample->frame_count) };
	static struct script_stack script;
	if (sample->header.flags & WIRE_SAMPLE_SCRIPTED) {
		if (!take_script(&rest, &script))
			return NULL;
		capture.script = &script;
		script_note_capture(thread->process, &script);
	}
	if (!(sample->header.flags & WIRE_SAMPLE_UNFINISHED))
		return unwind_capture(thread, &capture);

	if (rest.size < sizeof *capture.registers)
		return NULL;
	capture.registers = (const void *)rest.bytes;
	rest.bytes += sizeof *capture.registers;
	rest.size -= sizeof *capture.registers;
	if (!take_copy(&rest, &capture.stack) || (sample->header.flags & WIRE_SAMPLE_TWO_STACKS &&
						  !take_copy(&rest, &capture.interrupted)))
		return NULL;
	return unwind_capture(thread, &capture);
}
