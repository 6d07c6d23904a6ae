#include "unwind/step.h"

#include "common/tick_path.h"

#include <stddef.h>

bool leave_signal_frame(struct walk_source *source, struct registers *registers)
{
	uint64_t at = registers->value[DW_SP] + offsetof(ucontext_t, uc_mcontext.gregs);
	mcontext_t saved;
	for (size_t i = 0; i <= REG_RIP; i++)
		if (!walk_read(source, at + i * sizeof *saved.gregs, (uint64_t *)&saved.gregs[i]))
			return false;
	registers_from_signal(registers, &saved);
	return true;
}

ON_TICK_PATH static void restore(struct walk_source *source, struct registers *registers,
				 unsigned number, int slot, uint64_t origin)
{
	uint64_t value;
	if (slot == SLOT_UNCHANGED)
		return;
	if (slot != SLOT_LOST && walk_read(source, origin + slot, &value))
		register_set(registers, number, value);
	else
		registers->known &= ~(1u << number);
}

ON_TICK_PATH bool follow_rule(struct walk_source *source, struct registers *registers,
			      const struct rule *rule)
{
	uint64_t base = registers->value[rule->base] + rule->offset, pc;
	if (rule->kind == RULE_LOAD) {
		if (!walk_read(source, base, &base))
			return false;
		base += rule->extra;
	} else if (rule->kind == RULE_PLT && registers->pc % 16 >= rule->extra) {
		base += sizeof pc;
	}

	if (rule->kind == RULE_IN_REGISTER) {
		if (!register_known(registers, rule->extra))
			return false;
		pc = registers->value[rule->extra];
	} else if ((base <= registers->value[DW_SP] && !(rule->flags & RULE_SWITCHES)) ||
		   !walk_read(source, base - sizeof pc, &pc)) {
		return false;
	}

	bool has_bp = register_known(registers, DW_BP);
	uint64_t bp = has_bp ? registers->value[DW_BP] : 0;
	restore(source, registers, DW_BX, rule->bx_slot, rule->flags & RULE_BX_FROM_BP ? bp : base);
	restore(source, registers, DW_BP, rule->bp_slot, rule->flags & RULE_BP_FROM_BP ? bp : base);
	return_to(registers, pc, base);
	return true;
}
