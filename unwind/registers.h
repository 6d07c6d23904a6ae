/* unwind/registers.h: the registers that a walk carries from frame to frame. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/ucontext.h>

#ifdef __x86_64__
#include "unwind/x86_64.h"
#else
#error "Sleepy runs on x86-64 only"
#endif

/* Part of the wire protocol. */
struct registers {
	uint64_t value[REGISTER_COUNT];
	uint64_t pc;
	uint32_t known;	      /* A bit for each register. */
	uint32_t interrupted; /* Whether `pc` is where execution stopped, not a return address. */
};

static inline bool register_known(const struct registers *registers, unsigned number)
{
	return number < REGISTER_COUNT && registers->known >> number & 1;
}

static inline void register_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= 1u << number;
}

/* An address inside the frame's current instruction: a call may be the last of its function. */
static inline uint64_t frame_address(const struct registers *registers)
{
	return registers->interrupted ? registers->pc : registers->pc - 1;
}

/* Those of the calling function, whose frame must stay until the walk is done. */
__attribute__((always_inline)) static inline void registers_from_here(struct registers *registers)
{
	READ_OWN_REGISTERS(registers->value, registers->pc);
	registers->known = KEPT_ACROSS_CALLS | 1u << DW_SP;
	registers->interrupted = true;
}

void registers_from_signal(struct registers *registers, const mcontext_t *saved);
/* `arguments` is NULL for a thread that is not in a system call. */
void registers_from_blocked(struct registers *registers, uint64_t sp, uint64_t pc,
			    const uint64_t arguments[6]);
