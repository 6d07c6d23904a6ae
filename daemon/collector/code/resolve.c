#include "daemon/collector/code/resolve.h"

#include "common/protocol/markers.h"
#include "daemon/collector/code/generated.h"

enum { MOST_MARKERS = 5 };

struct resolver {
	struct address_space *space;
	const struct script_stack *script;
	size_t next_script_frame, depth;
	bool has_read_jit_file;
	struct frame *frames[TRACE_CAPACITY + SCRIPT_MOST_FRAMES + MOST_MARKERS];
};

/* Frame pointers outside modules cannot be checked, except by leading back into one. */
static uint32_t count_plausible(const struct address_space *space, const struct trace *trace)
{
	uint32_t count = trace_count(trace);
	while (count > 1 && !address_space_find(space, trace_frame(trace, count - 1)) &&
	       (!address_space_find(space, trace_frame(trace, count - 2)) ||
		trace_frame(trace, count - 1) == TRACE_GAP))
		count--;
	if (count < 2 || address_space_find(space, trace_frame(trace, count - 1)))
		return count;
	uint64_t callee = trace_frame(trace, count - 2), start;
	const struct loaded_module *module = address_space_find(space, callee);
	bool came_from_tables = module && rule_cache_function_start(binary_rules(module->binary),
								    callee - module->bias, &start);
	return count - !came_from_tables;
}

static void add_marker(struct resolver *resolver, const char *name)
{
	resolver->frames[resolver->depth++] = marker_frame(name);
}

/* Those of earlier entries that are still left lay in frames that are omitted. */
static void add_script_frames(struct resolver *resolver, uint64_t first_entry, uint64_t last_entry)
{
	const struct script_stack *script = resolver->script;
	for (; script && resolver->next_script_frame < script->counts.frames;
	     resolver->next_script_frame++) {
		struct script_frame frame = script->frames[resolver->next_script_frame];
		if (frame.entry > last_entry)
			return;
		if (frame.entry >= first_entry)
			resolver->frames[resolver->depth++] =
				scripts_frame(&resolver->space->scripts, frame);
	}
}

/* The interpreter's own loop gives its place to the frames that it runs. */
static void add_address(struct resolver *resolver, uint64_t address, bool runs_script)
{
	struct address_space *space = resolver->space;
	const struct loaded_module *module = address_space_find(space, address);
	if (!module && !space->generated)
		space->generated = binary_for_generated_code();
	if (!module && !resolver->has_read_jit_file)
		generated_read_on(space->generated);
	resolver->has_read_jit_file |= !module;
	if (!module)
		resolver->frames[resolver->depth++] = generated_frame(space->generated, address);
	else if (!module->is_sampler && !(runs_script && module->binary == space->scripts.home))
		resolver->frames[resolver->depth++] =
			binary_frame(module->binary, address - module->bias);
}

/* What no mark has placed lies beyond the walk's end. */
static void add_rest_of_script(struct resolver *resolver, bool is_rooted)
{
	const struct script_stack *script = resolver->script;
	if (is_rooted || !script || resolver->next_script_frame == script->counts.frames)
		return;
	add_marker(resolver, MARKER_GAP);
	add_script_frames(resolver, 0, UINT64_MAX);
}

struct stack *resolve_trace(struct address_space *space, const struct trace *trace, bool is_rooted,
			    const struct script_stack *script)
{
	struct resolver resolver;
	resolver.space = space;
	resolver.script = script;
	resolver.has_read_jit_file = false;
	resolver.next_script_frame = resolver.depth = 0;
	if (script && script->counts.end == SCRIPT_UNREADABLE)
		add_marker(&resolver, MARKER_NO_SCRIPT);
	uint32_t count = is_rooted ? trace_count(trace) : count_plausible(space, trace);
	size_t script_end = 0; /* The depth after the last of its frames. */
	for (uint32_t i = 0; i < count; i++) {
		if (i == TRACE_INNER && trace_omitted(trace))
			add_marker(&resolver, MARKER_OMITTED);
		uint64_t address = trace_frame(trace, i), entry = address - TRACE_MARK;
		size_t depth = resolver.depth;
		if (address == TRACE_GAP)
			add_marker(&resolver, MARKER_GAP);
		else if (entry < SCRIPT_MOST_ENTRIES)
			add_script_frames(&resolver, entry, entry);
		else
			add_address(&resolver, address, script_end && script_end == depth);
		script_end =
			entry < SCRIPT_MOST_ENTRIES && resolver.depth > depth ? resolver.depth : 0;
	}
	add_rest_of_script(&resolver, is_rooted);
	if (is_rooted &&
	    count == 0) /* See record_writer_kernel_time() in attach/record_writer.h. */
		add_marker(&resolver, MARKER_KERNEL);
	else if (!is_rooted || resolver.depth == 0)
		add_marker(&resolver, MARKER_TRUNCATED);
	return stack_of(resolver.frames, resolver.depth);
}
