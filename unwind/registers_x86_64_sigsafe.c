#include "unwind/registers.h"

#include "common/tick_path.h"

#include <stddef.h>

ON_TICK_PATH void registers_from_signal(struct registers *registers, const mcontext_t *saved)
{
	static const uint8_t slots[REGISTER_COUNT] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX,
						       REG_RSI, REG_RDI, REG_RBP, REG_RSP,
						       REG_R8,	REG_R9,	 REG_R10, REG_R11,
						       REG_R12, REG_R13, REG_R14, REG_R15 };
	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		registers->value[i] = saved->gregs[slots[i]];
	registers->known = (1u << REGISTER_COUNT) - 1;
	registers->pc = saved->gregs[REG_RIP];
	registers->interrupted = true;
}

void registers_from_blocked(struct registers *registers, uint64_t sp, uint64_t pc,
			    const uint64_t arguments[6])
{
	static const uint8_t argument_registers[] = { DW_DI, DW_SI, DW_DX, DW_R10, DW_R8, DW_R9 };
	*registers = (struct registers){ .pc = pc, .interrupted = true };
	register_set(registers, DW_SP, sp);
	for (size_t i = 0; arguments && i < sizeof argument_registers; i++)
		register_set(registers, argument_registers[i], arguments[i]);
}
