#include "common/numbers.h"
#include "common/os/ptrace/machine.h"

#include <asm/perf_regs.h>
#include <sys/ptrace.h>

enum { PC = REGISTER_COUNT, SYSCALL_INSTRUCTION_SIZE = 2 };

/* In the order that perf writes them. */
static const struct {
	uint8_t perf, dwarf;
} perf_registers[] = {
	{ PERF_REG_X86_AX, DW_AX }, { PERF_REG_X86_BX, DW_BX }, { PERF_REG_X86_CX, DW_CX },
	{ PERF_REG_X86_DX, DW_DX }, { PERF_REG_X86_SI, DW_SI }, { PERF_REG_X86_DI, DW_DI },
	{ PERF_REG_X86_BP, DW_BP }, { PERF_REG_X86_SP, DW_SP }, { PERF_REG_X86_IP, PC },
	{ PERF_REG_X86_R8, DW_R8 }, { PERF_REG_X86_R9, DW_R9 }, { PERF_REG_X86_R10, DW_R10 },
	{ PERF_REG_X86_R11, 11 },   { PERF_REG_X86_R12, 12 },	{ PERF_REG_X86_R13, 13 },
	{ PERF_REG_X86_R14, 14 },   { PERF_REG_X86_R15, 15 },
};

bool machine_get_registers(int tid, struct user_regs_struct *raw)
{
	return ptrace(PTRACE_GETREGS, tid, 0, raw) == 0;
}

bool machine_set_registers(int tid, const struct user_regs_struct *raw)
{
	return ptrace(PTRACE_SETREGS, tid, 0, raw) == 0;
}

uint64_t machine_perf_registers(void)
{
	uint64_t mask = 0;
	for (size_t i = 0; i < COUNT_OF(perf_registers); i++)
		mask |= UINT64_C(1) << perf_registers[i].perf;
	return mask;
}

void machine_take_perf_registers(struct registers *registers, const uint64_t *values)
{
	*registers = (struct registers){ .interrupted = true };
	for (size_t i = 0; i < COUNT_OF(perf_registers); i++) {
		if (perf_registers[i].dwarf == PC)
			registers->pc = values[i];
		else
			register_set(registers, perf_registers[i].dwarf, values[i]);
	}
}

void machine_take_ptrace_registers(struct registers *registers, const struct user_regs_struct *raw)
{
	*registers = (struct registers){
		.value = { raw->rax, raw->rdx, raw->rcx, raw->rbx, raw->rsi, raw->rdi, raw->rbp,
			   raw->rsp, raw->r8, raw->r9, raw->r10, raw->r11, raw->r12, raw->r13,
			   raw->r14, raw->r15 },
		.pc = raw->rip,
		.known = (1U << REGISTER_COUNT) - 1,
		.interrupted = true,
	};
}

/* The `syscall` instruction leaves the address after it in CX. */
bool machine_is_at_system_call(const struct registers *registers)
{
	return registers->value[DW_CX] == registers->pc;
}

bool machine_read_call(const struct user_regs_struct *raw, struct system_call *call)
{
	*call = (struct system_call){ (long)raw->orig_rax,
				      { raw->rdi, raw->rsi, raw->rdx, raw->r10, raw->r8, raw->r9 },
				      (long)raw->rax };
	return call->number >= 0 && raw->rcx == raw->rip;
}

void machine_set_result(struct user_regs_struct *raw, long result)
{
	raw->rax = result;
}

void machine_call_again(struct user_regs_struct *raw, const struct system_call *call)
{
	raw->rip -= SYSCALL_INSTRUCTION_SIZE;
	raw->orig_rax = -1; /* Or the kernel might restart it as well. */
	raw->rax = call->number;
	raw->rdi = call->arguments[0];
	raw->rsi = call->arguments[1];
	raw->rdx = call->arguments[2];
	raw->r10 = call->arguments[3];
	raw->r8 = call->arguments[4];
	raw->r9 = call->arguments[5];
}
