/* cover/plan/x86_64.h: the breakpoint instruction, and a stopped thread's registers. */
#pragma once
#include <elf.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

/* The kernel unblocks the signal of a trap, and resets its action if it was blocked or ignored.
 * So this is an invalid opcode, not int3: programs do such things to SIGTRAP, and debuggers need
 * it. It also leaves the program counter on the instruction, ready for another try. */
enum { TRAP_BYTE = 0x06, TRAP_SIGNAL = SIGILL, TRAP_CODE = ILL_ILLOPN, MACHINE = EM_X86_64 };

typedef struct user_regs_struct thread_registers;

#define PROGRAM_COUNTER(regs) ((regs).rip)
#define STACK_POINTER(regs) ((regs).rsp)
#define CALL_TO_MAKE(regs) ((regs).rax)
#define CALL_MADE(regs) ((regs).orig_rax) /* Negative outside a system call. */
#define CALL_RESULT(regs) ((regs).rax)
#define CALL_ARGUMENT(regs, index)                                                      \
	(*(unsigned long long *[]){ &(regs).rdi, &(regs).rsi, &(regs).rdx, &(regs).r10, \
				    &(regs).r8, &(regs).r9 }[index])

/* Makes the system call execve, and ends the process with status 127 if that fails. */
#define EXECVE_CODE "\xb8\x3b\0\0\0\x0f\x05\xbf\x7f\0\0\0\xb8\xe7\0\0\0\x0f\x05"

static inline bool runs_native_code(const thread_registers *regs)
{
	return regs->cs == 0x33;
}

/* `leave` or `pop %rbp`, then `ret`. */
static inline bool leaves_frame_and_returns(const uint8_t code[2])
{
	return (code[0] == 0xc9 || code[0] == 0x5d) && code[1] == 0xc3;
}

/* 64 bytes of stack that hold nothing: below the red zone. */
static inline uint64_t scratch_address(const thread_registers *regs)
{
	return (regs->rsp - 128 - 64) & ~UINT64_C(15);
}

/* As rt_sigaction takes it. */
struct kernel_action {
	uint64_t handler, flags, restorer, mask;
};
