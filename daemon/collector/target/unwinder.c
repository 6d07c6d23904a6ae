#include "daemon/collector/target/unwinder.h"

#include "daemon/collector/code/resolve.h"
#include "unwind/recover.h"

#include <unistd.h>

enum { CHUNK = 16 * 1024, MAX_CHUNKS = 1024, MAX_RECOVERIES = 64 };

struct remote_source {
	struct walk_source source;
	struct process *process;
	struct capture *capture;
	uint64_t chunk_address;
	size_t chunk_size, chunks_read;
	uint8_t chunk[CHUNK];
};

static const struct rule *find_rule(struct walk_source *source, uint64_t address)
{
	const struct remote_source *remote = (struct remote_source *)source;
	const struct capture *capture = remote->capture;
	struct loaded_module *module = address_space_find(&remote->process->space, address);
	if (!module)
		return &rule_no_table;
	uint64_t elf_addr = address - module->bias;
	const struct rule_page *page = rule_cache_page(binary_rules(module->binary), elf_addr);
	if (capture->on_page)
		capture->on_page(capture->context, module, elf_addr, page);
	return rule_page_find(page, elf_addr);
}

static bool read_code(struct walk_source *source, uint64_t address, void *out, size_t size)
{
	const struct loaded_module *module =
		address_space_find(&((struct remote_source *)source)->process->space, address);
	return module && binary_read(module->binary, address - module->bias, out, size);
}

static bool read_word(struct walk_source *source, uint64_t address, uint64_t *out)
{
	struct remote_source *remote = (struct remote_source *)source;
	const struct stack_copy *other = &remote->capture->interrupted;
	uint64_t inside = address - other->address;
	if (inside < other->size && other->size - inside >= sizeof *out) {
		memcpy(out, other->bytes + inside, sizeof *out);
		return true;
	}
	if (address % sizeof *out || !remote->capture->stands_still)
		return false;
	if (address - remote->chunk_address >= remote->chunk_size) {
		if (remote->chunks_read++ >= MAX_CHUNKS)
			return false;
		remote->capture->was_read = true;
		remote->chunk_address = align_down(address, (uint64_t)getpagesize());
		ssize_t size =
			remote->process->os->read_memory(remote->process->memory_fd, remote->chunk,
							 CHUNK, (off_t)remote->chunk_address);
		remote->chunk_size = MAX(size, 0);
	}
	if (address - remote->chunk_address + sizeof *out > remote->chunk_size)
		return false;
	memcpy(out, remote->chunk + (address - remote->chunk_address), sizeof *out);
	return true;
}

static uint64_t function_holding(const struct address_space *space, uint64_t address)
{
	const struct loaded_module *module = address_space_find(space, address);
	uint64_t start;
	return module && rule_cache_function_start(binary_rules(module->binary),
						   address - module->bias, &start)
		       ? start + module->bias
		       : 0;
}

struct stack *unwind_capture(const struct thread *thread, struct capture *capture)
{
	struct address_space *space = &thread->process->space;
	struct trace *trace = capture->trace;
	if (!capture->registers)
		return resolve_trace(space, trace, capture->is_rooted, capture->script);
	struct registers registers = *capture->registers;
	const struct stack_copy *copy = &capture->stack;
	struct remote_source remote;
	remote.source = (struct walk_source){ .find_rule = find_rule,
					      .read_code = read_code,
					      .read_word = read_word,
					      .window = copy->bytes,
					      .low = copy->address,
					      .high = copy->address + copy->size,
					      .root_sp = thread->root_sp };
	if (capture->script) {
		remote.source.marks = capture->script->marks;
		remote.source.mark_count = capture->script->counts.entries;
	}
	remote.process = thread->process;
	remote.capture = capture;
	remote.chunk_address = remote.chunk_size = remote.chunks_read = 0;

	enum walk_end end = walk_stack(&remote.source, &registers, trace);
	for (int i = 0; i < MAX_RECOVERIES && end == WALK_NEEDS_REGISTER; i++) {
		if (!recover_register(&remote.source, &registers,
				      function_holding(space, frame_address(&registers))))
			break;
		end = walk_stack(&remote.source, &registers, trace);
	}
	if (end == WALK_NEEDS_REGISTER)
		trace_push(trace, frame_address(&registers));
	return resolve_trace(space, trace, end == WALK_ROOT, capture->script);
}
