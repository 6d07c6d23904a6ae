#include "unwind/walk.h"

#include "common/tick_path.h"
#include "unwind/guess.h"
#include "unwind/step.h"

enum {
	MAX_DEPTH = 1 << 20, /* More than an 8 MB stack can hold. */
	/* Steps that use up no stack, as from a signal's own or out of vfork. They can form a
	   cycle. */
	MAX_LEAPS = 16,
	ROOT_SLACK = 64, /* The loader's entry point aligns SP and pushes a little. */
};

const struct rule rule_no_table = { .kind = RULE_NO_TABLE };

static bool is_loader_root(const struct walk_source *source, const struct registers *registers)
{
	return source->root_sp && source->root_sp - registers->value[DW_SP] <= ROOT_SLACK;
}

static void push_marks(const struct walk_source *source, uint64_t low, uint64_t high,
		       struct trace *trace)
{
	for (size_t i = 0; i < source->mark_count; i++)
		if (source->marks[i] >= low && source->marks[i] < high)
			trace_push(trace, TRACE_MARK + i);
}

ON_TICK_PATH enum walk_end walk_stack(struct walk_source *source, struct registers *registers,
				      struct trace *trace)
{
	const struct rule *rule = NULL;
	uint64_t ruled_address = 0;
	for (int leaps = 0; leaps <= MAX_LEAPS && trace->depth < MAX_DEPTH;) {
		uint64_t address = frame_address(registers), sp = registers->value[DW_SP];
		if (!rule || address != ruled_address) /* Recursion repeats an address. */
			rule = source->find_rule(source, address);
		if (!rule)
			return WALK_NEEDS_RULE;
		ruled_address = address;

		bool stepped = false;
		switch (rule->kind) {
		case RULE_OFFSET:
		case RULE_LOAD:
		case RULE_PLT:
		case RULE_IN_REGISTER:
			if (!register_known(registers, rule->base))
				return WALK_NEEDS_REGISTER;
			stepped = follow_rule(source, registers, rule);
			break;
		case RULE_SIGNAL:
			address =
				registers->pc; /* The kernel returns to a function's first byte. */
			stepped = leave_signal_frame(source, registers);
			break;
		case RULE_NO_TABLE:
			if (is_loader_root(source, registers)) {
				trace_push(trace, address);
				return WALK_ROOT;
			}
			stepped = guess_caller(source, registers);
			if (!stepped && !register_known(registers, DW_BP))
				return WALK_NEEDS_REGISTER;
			break;
		default:
			break;
		}
		if (source->mark_count && stepped && rule->kind != RULE_SIGNAL)
			push_marks(source, sp, registers->value[DW_SP], trace);
		trace_push(trace, address);
		if (rule->kind == RULE_ROOT ||
		    (stepped && registers->pc == 0 && !registers->interrupted))
			return WALK_ROOT;
		if (!stepped)
			break;
		leaps += rule->kind == RULE_IN_REGISTER || registers->value[DW_SP] <= sp;
	}
	return WALK_LOST;
}
