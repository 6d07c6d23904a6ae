#include "daemon/collector/ingest/sample_stack.h"

#include "daemon/collector/code/unwinder.h"

enum { MAX_OMITTED = 1 << 24 };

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

struct stack *stack_of_sample(struct thread *thread, const struct wire_sample *sample)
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
