/* unwind/walk.h: registers + memory + rules -> a stack. The handler and the collector share this
 * walker; they differ only in their source. Safe in signal context if the source is. */
#pragma once
#include "unwind/registers.h"
#include "unwind/rule.h"
#include "unwind/trace.h"

#include <string.h>

/* Embed it as the first member of whatever the callbacks need. Addresses are run-time ones. */
struct walk_source {
	/* NULL if the rule is not known yet. Addresses outside every module have RULE_NO_TABLE. */
	const struct rule *(*find_rule)(struct walk_source *source, uint64_t address);
	/* Reads a module's code; false if the bytes are not all inside one. */
	bool (*read_code)(struct walk_source *source, uint64_t address, void *out, size_t size);
	/* Reads a word of stack that lies outside the window. */
	bool (*read_word)(struct walk_source *source, uint64_t address, uint64_t *out);
	/* The stack from `low` up to `high` can be read at `window`. */
	const uint8_t *window;
	uint64_t low, high;
	/* A frame without tables whose SP is just below this is the root: the loader's entry point
	 * has none. 0 for other threads than the first. */
	uint64_t root_sp;
	/* Addresses on the stack whose frames are to be pointed out in the trace. */
	const uint64_t *marks;
	size_t mark_count;
};

enum walk_end {
	WALK_ROOT,
	WALK_LOST,
	/* After these two the registers describe a frame that is not in the trace yet, and the walk
	 * can go on from there. */
	WALK_NEEDS_RULE,
	WALK_NEEDS_REGISTER,
};

/* Appends frames to the trace, and leaves the registers at the last one reached. */
enum walk_end walk_stack(struct walk_source *source, struct registers *registers,
			 struct trace *trace);

extern const struct rule rule_no_table;

static inline bool walk_read(struct walk_source *source, uint64_t address, uint64_t *out)
{
	if (address >= source->low && address < source->high &&
	    source->high - address >= sizeof *out) {
		memcpy(out, source->window + (address - source->low), sizeof *out);
		return true;
	}
	return source->read_word(source, address, out);
}

/* Makes the registers those of the caller. Only those that a call keeps stay known. */
static inline void return_to(struct registers *registers, uint64_t pc, uint64_t sp)
{
	registers->known &= KEPT_ACROSS_CALLS;
	register_set(registers, DW_SP, sp);
	registers->pc = pc;
	registers->interrupted = false;
}
