/* daemon/collector/target/unwinder.h: the one way from what was captured of a thread to its stack:
 * for a tick, a blocked thread and a sample from outside alike. It learns rules as it needs them.
 */
#pragma once
#include "daemon/collector/target/thread.h"
#include "unwind/registers.h"
#include "unwind/trace.h"

struct capture {
	struct trace *trace; /* The frames that are known already. */
	/* Where the walk goes on. If NULL it is over, and `is_rooted` tells how it ended. */
	const struct registers *registers;
	bool is_rooted;
	struct stack_copy stack;
	struct stack_copy interrupted; /* The stack beyond a signal frame, if it is another one. */
	const struct script_stack *script; /* May be NULL. */
	bool stands_still;		   /* Then what lies outside the copies may be read. */
	bool was_read;			   /* Set if it was. */
	/* Told of each page of rules that was needed; may be NULL. */
	void (*on_page)(void *context, struct loaded_module *module, uint64_t elf_addr,
			const struct rule_page *page);
	void *context;
};

struct stack *unwind_capture(const struct thread *thread,
			     struct capture *capture); /* A reference. */
