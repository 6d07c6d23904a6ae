#include "daemon/collector/code/address_space.h"

#include "common/protocol/markers.h"

void address_space_free(struct address_space *space)
{
	ARRAY_FOREACH(module, space->modules)
		binary_release(module->binary);
	free(space->modules.items);
	binary_release(space->generated);
	*space = (struct address_space){ 0 };
}

static void remove_overlapping(struct address_space *space, uint64_t start, uint64_t end)
{
	size_t kept = 0;
	ARRAY_FOREACH(module, space->modules) {
		if (module->start < end && start < module->end)
			binary_release(module->binary);
		else
			space->modules.items[kept++] = *module;
	}
	space->modules.count = kept;
}

void address_space_add(struct address_space *space, const struct wire_module *module,
		       struct binary *binary)
{
	remove_overlapping(space, module->start, module->end);
	struct loaded_module added = { .start = module->start,
				       .end = module->end,
				       .bias = module->bias,
				       .identity = module->identity,
				       .is_sampler = module->header.flags & WIRE_MODULE_SAMPLER,
				       .is_program = module->header.flags & WIRE_MODULE_PROGRAM,
				       .binary = binary };
	ARRAY_PUSH(space->modules, added);
	struct loaded_module *slot = &space->modules.items[space->modules.count - 1];
	for (; slot > space->modules.items && slot[-1].start > added.start; slot--)
		slot[0] = slot[-1];
	*slot = added;
}

void address_space_remove(struct address_space *space, uint64_t start)
{
	remove_overlapping(space, start, start + 1);
}

static int compare_address(const void *key, const void *element)
{
	uint64_t address = *(const uint64_t *)key;
	const struct loaded_module *module = element;
	return address < module->start ? -1 : address >= module->end;
}

struct loaded_module *address_space_find(const struct address_space *space, uint64_t address)
{
	if (space->modules.count == 0)
		return NULL;
	return bsearch(&address, space->modules.items, space->modules.count,
		       sizeof *space->modules.items, compare_address);
}

/* A module's data follows its code. */
struct frame *address_space_variable(const struct address_space *space, uint64_t address)
{
	const struct loaded_module *before = NULL;
	ARRAY_FOREACH(module, space->modules)
		before = module->start <= address ? module : before;
	return before ? binary_variable(before->binary, address - before->bias) : NULL;
}

/* Frame pointers outside modules cannot be checked, except by leading back into one. */
static uint32_t count_plausible(const struct address_space *space, const struct trace *trace)
{
	uint32_t count = trace_count(trace);
	while (count > 1 && !address_space_find(space, trace_frame(trace, count - 1)) &&
	       !address_space_find(space, trace_frame(trace, count - 2)))
		count--;
	if (count < 2 || address_space_find(space, trace_frame(trace, count - 1)))
		return count;
	uint64_t callee = trace_frame(trace, count - 2), start;
	const struct loaded_module *module = address_space_find(space, callee);
	bool came_from_tables = module && rule_cache_function_start(binary_rules(module->binary),
								    callee - module->bias, &start);
	return count - !came_from_tables;
}

struct stack *address_space_resolve(struct address_space *space, const struct trace *trace,
				    bool rooted)
{
	struct frame *frames[TRACE_CAPACITY + 2];
	size_t depth = 0;
	uint32_t count = rooted ? trace_count(trace) : count_plausible(space, trace);
	for (uint32_t i = 0; i < count; i++) {
		if (i == TRACE_INNER && trace_omitted(trace))
			frames[depth++] = marker_frame(MARKER_OMITTED);
		uint64_t address = trace_frame(trace, i);
		const struct loaded_module *module = address_space_find(space, address);
		if (!module && !space->generated)
			space->generated = binary_for_generated_code();
		if (!module)
			frames[depth++] = binary_frame(space->generated, address);
		else if (!module->is_sampler)
			frames[depth++] = binary_frame(module->binary, address - module->bias);
	}
	if (rooted && count == 0) /* See record_writer_kernel_time() in attach/record_writer.h. */
		frames[depth++] = marker_frame(MARKER_KERNEL);
	else if (!rooted || depth == 0)
		frames[depth++] = marker_frame(MARKER_TRUNCATED);
	return stack_of(frames, depth);
}
