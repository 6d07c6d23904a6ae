/* unwind/x86_64.h: what the rest of the unwinder needs to know of this CPU. Another one gets a
 * header beside it, and siblings of the *_x86_64* files. */
#pragma once
#include <elf.h>

/* DWARF's numbering. */
enum {
	DW_AX,
	DW_DX,
	DW_CX,
	DW_BX,
	DW_SI,
	DW_DI,
	DW_BP,
	DW_SP,
	DW_R8,
	DW_R9,
	DW_R10,
	REGISTER_COUNT = 16
};

enum { RED_ZONE = 128 }; /* Bytes below SP that still belong to the function. */

enum { KEPT_ACROSS_CALLS = 1 << DW_BP | 1 << DW_BX }; /* Of those that a rule can be based on. */

/* The stack pointer and KEPT_ACROSS_CALLS, by their DWARF numbers. */
#define READ_OWN_REGISTERS(values, pc)                                                 \
	__asm__ volatile("mov %%rbx, 3*8(%1); mov %%rbp, 6*8(%1); mov %%rsp, 7*8(%1);" \
			 "lea 0(%%rip), %0"                                            \
			 : "=a"(pc)                                                    \
			 : "D"(values)                                                 \
			 : "memory")
