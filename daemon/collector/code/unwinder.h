/* daemon/collector/code/unwinder.h: walks a copy of another process's stack, learning rules as it
 * needs them. */
#pragma once
#include "daemon/collector/code/address_space.h"
#include "unwind/registers.h"

struct stack_copy {
	uint64_t address;
	size_t size;
	const uint8_t *bytes;
};

struct unwinder {
	struct address_space *space;
	uint64_t root_sp; /* See struct walk_source. */
	/* For a thread that stands still: /proc/PID/mem, for what lies outside the copy. Else -1.
	 */
	int memory_fd;
	bool used_memory;	       /* Set if so. */
	struct stack_copy interrupted; /* The stack beyond a signal frame, if it is another one. */
	/* Told of each page of rules that was needed; may be NULL. */
	void (*on_page)(void *context, const struct loaded_module *module, uint64_t elf_addr,
			const struct rule_page *page);
	void *context;
};

/* Continues `trace` from `registers`, and returns a reference to the whole stack. */
struct stack *unwinder_finish(struct unwinder *unwinder, struct registers registers,
			      const struct stack_copy *copy, struct trace *trace);
