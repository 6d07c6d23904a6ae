#include "unwind/go_rules.h"

#include "common/numbers.h"
#include "unwind/registers.h"

#include <string.h>

enum { WORD = sizeof(uint64_t), LARGEST_FRAME = 1 << 30 };

/* These go over to the thread's own stack, and leave their goroutine behind. */
static bool starts_system_work(const char *name)
{
	static const char *const names[] = { "runtime.mcall", "runtime.morestack", "runtime.clone",
					     "runtime.gogo", "gogo" };
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

/* A function that has a frame keeps BP at its top. One that moves to another stack leaves BP as it
 * was, which without a frame is its caller's. */
static struct rule rule_of(const struct go_function *function, const char *name, int32_t size)
{
	struct rule rule = { RULE_OFFSET, DW_SP,       0,
			     0,		  size + WORD, size ? -2 * WORD : SLOT_UNCHANGED,
			     SLOT_LOST };
	if (function->flags & GO_IS_ROOT || starts_system_work(name))
		return (struct rule){ .kind = RULE_ROOT };
	if (!(function->flags & GO_WRITES_SP))
		return rule;
	unsigned flags = RULE_SWITCHES | (size ? 0 : RULE_MAY_SKIP) |
			 (strcmp(name, "runtime.systemstack") == 0 ? RULE_MAY_BE_ROOT : 0);
	return (struct rule){ RULE_OFFSET, DW_BP, 0, flags, 2 * WORD, -2 * WORD, SLOT_LOST };
}

void go_rules_read(const struct go_table *table, const struct go_function *function,
		   row_receiver *receive, void *context)
{
	char name[GO_LONGEST_TEXT] = "";
	if (function->flags & GO_WRITES_SP)
		go_function_name(table, function, name);
	for (struct go_run run = go_frame_sizes(table, function);
	     go_run_advance(table, &run) && run.end <= function->end && run.value >= 0 &&
	     run.value < LARGEST_FRAME;) {
		struct rule rule = rule_of(function, name, run.value);
		receive(context, run.start, run.end, &rule);
	}
}
