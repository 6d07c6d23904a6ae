#include "daemon/collector/code/address_space.h"

void address_space_free(struct address_space *space)
{
	ARRAY_FOREACH(module, space->modules)
		binary_release(module->binary);
	free(space->modules.items);
	binary_release(space->generated);
	scripts_free(&space->scripts);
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
