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

enum step { STEP_TAKEN, STEP_MAY_SKIP, STEP_FAILED, STEP_AT_ROOT, STEP_NEEDS_REGISTER };

static enum step step_without_table(struct walk_source *source, struct registers *registers,
				    const struct rule *rule)
{
	if (is_loader_root(source, registers))
		return STEP_AT_ROOT;
	struct registers caller = *registers;
	if (rule->kind != RULE_NO_TABLE && register_known(registers, rule->base) &&
	    follow_rule(source, &caller, rule) && is_return_address(source, caller.pc)) {
		*registers = caller;
		return STEP_TAKEN;
	}
	bool lacks_bp = !register_known(registers, DW_BP);
	if (lacks_bp && rule->kind != RULE_NO_TABLE && rule->base == DW_BP)
		return STEP_NEEDS_REGISTER;
	enum guess guess = guess_caller(source, registers);
	return guess == GUESS_PROVEN	 ? STEP_TAKEN
	       : guess == GUESS_MAY_SKIP ? STEP_MAY_SKIP
	       : lacks_bp		 ? STEP_NEEDS_REGISTER
					 : STEP_FAILED;
}

static enum step step_to_other_stack(struct walk_source *source, struct registers *registers,
				     const struct rule *rule)
{
	struct registers caller = *registers;
	if (!register_known(registers, rule->base) || !follow_rule(source, &caller, rule) ||
	    !is_return_address(source, caller.pc))
		return rule->flags & RULE_MAY_BE_ROOT ? STEP_AT_ROOT : STEP_FAILED;
	*registers = caller;
	return rule->flags & RULE_MAY_SKIP ? STEP_MAY_SKIP : STEP_TAKEN;
}

ON_TICK_PATH static enum step take_step(struct walk_source *source, struct registers *registers,
					const struct rule *rule)
{
	if (rule->kind == RULE_NO_TABLE || rule->flags & RULE_INFERRED)
		return step_without_table(source, registers, rule);
	if (rule->flags & RULE_SWITCHES)
		return step_to_other_stack(source, registers, rule);
	if (rule->kind < RULE_SIGNAL && !register_known(registers, rule->base))
		return STEP_NEEDS_REGISTER;
	if (rule->kind < RULE_SIGNAL)
		return follow_rule(source, registers, rule) ? STEP_TAKEN : STEP_FAILED;
	if (rule->kind == RULE_SIGNAL)
		return leave_signal_frame(source, registers) ? STEP_TAKEN : STEP_FAILED;
	return rule->kind == RULE_ROOT ? STEP_AT_ROOT : STEP_FAILED;
}

ON_TICK_PATH enum walk_end walk_stack(struct walk_source *source, struct registers *registers,
				      struct trace *trace)
{
	struct rule rule = { 0 }; /* A copy, since a step may look up others. */
	uint64_t ruled_address = 0;
	for (int leaps = 0; leaps <= MAX_LEAPS && trace->depth < MAX_DEPTH;) {
		uint64_t address = frame_address(registers), sp = registers->value[DW_SP];
		if (!ruled_address ||
		    address != ruled_address) { /* Recursion repeats an address. */
			const struct rule *found = source->find_rule(source, address);
			if (!found)
				return WALK_NEEDS_RULE;
			rule = *found;
		}
		ruled_address = address;
		if (rule.kind == RULE_SIGNAL) /* The kernel returns to a function's first byte. */
			address = registers->pc;

		enum step step = take_step(source, registers, &rule);
		if (step == STEP_NEEDS_REGISTER)
			return WALK_NEEDS_REGISTER;
		if (source->mark_count && step <= STEP_MAY_SKIP && rule.kind != RULE_SIGNAL)
			push_marks(source, sp, registers->value[DW_SP], trace);
		trace_push(trace, address);
		if (step == STEP_FAILED)
			break;
		if (step == STEP_AT_ROOT || (registers->pc == 0 && !registers->interrupted))
			return WALK_ROOT;
		if (step == STEP_MAY_SKIP)
			trace_push(trace, TRACE_GAP);
		leaps += rule.kind == RULE_IN_REGISTER || registers->value[DW_SP] <= sp;
	}
	return WALK_LOST;
}
