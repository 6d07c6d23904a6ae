/* The way into and out of an imported function; see sampler/instrument/import_calls.h.
 *
 * The function is called from a stub that stands for one return address, for good. So nothing is
 * kept for each call, a function may return twice or never, and unwinders find the real caller.
 * The stack and every register but the flags reach the function as they were. The code in between
 * uses no vector register (sampler/sampler.mk). */
#include "sampler/sys/macros_x86_64.inc"

#define COUNT 16384 /* IMPORT_COUNT */

/* Hand-written callers do not always align the stack. */
.macro call_aligned function
	save rbp
	.cfi_rel_offset %rbp, 0
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	and $-16, %rsp
	call \function
	mov %rbp, %rsp
	.cfi_def_cfa_register %rsp
	restore rbp
	.cfi_restore %rbp
.endm

	.text

/* Has the entry's number just below the return address. */
function import_enter
	sub $8, %rsp
	.cfi_adjust_cfa_offset 8
	save rax, rax, rdi, rsi, rdx, rcx, r8, r9, r10, r11
	mov 80(%rsp), %edi
	lea 88(%rsp), %rsi
	call_aligned import_route
	mov %rax, 80(%rsp)
	mov %rdx, 72(%rsp)
	test %rdx, %rdx
	restore r11, r10, r9, r8, rcx, rdx, rsi, rdi, rax
	lea 16(%rsp), %rsp		/* Both words stay, in the red zone. */
	.cfi_def_cfa_offset 8
	jnz 1f
	jmp *-8(%rsp)
1:	add $8, %rsp
	.cfi_def_cfa_offset 0
	jmp *-24(%rsp)
end import_enter

/* Has the real return address on the stack again. Functions with conventions of their own keep
 * more registers than the usual ones. */
function import_leave
	save rax, rdi, rsi, rdx, rcx, r8, r9, r10, r11
	lea 72(%rsp), %rdi
	call_aligned import_left
	restore r11, r10, r9, r8, rcx, rdx, rsi, rdi, rax
	ret
end import_leave

function import_entries
	.set number, 0
	.rept COUNT
	movl $number, -8(%rsp)
	.byte 0xe9			/* jmp, always in its long form */
	.long import_enter - . - 4
	.set number, number + 1
	.endr
end import_entries

#define VAL_EXPRESSION 0x16
#define EXPRESSION 0x10
#define SP 7
#define IP 16
#define REGISTER(number) 0x70 + number, 0
#define LITERAL(number) 0x30 + number
#define AND 0x1a
#define PLUS 0x22
#define SHL 0x24
#define GE 0x2a
#define SHR 0x25
#define LOAD 0x06
#define LOW_HALF LITERAL(16), SHL, LITERAL(16), SHL, LITERAL(16), SHR, LITERAL(16), SHR

function import_stubs
	/* A stub has no frame. But libgcc tells frames apart by their base, so it claims a word
	 * and then gives SP a rule of its own: as it is, or a word up after the push. */
	.cfi_def_cfa %rsp, 8
	.cfi_escape VAL_EXPRESSION, SP, 11, REGISTER(SP), REGISTER(IP), LITERAL(15), AND, LITERAL(10), GE, LITERAL(3), SHL, PLUS
	/* The return address is where the push's operand, at byte 6 of the stub, points. Valgrind
	 * would complain of DW_OP_dup and DW_OP_deref_size. */
#define OPERAND REGISTER(IP), LITERAL(4), SHR, LITERAL(4), SHL, LITERAL(6), PLUS
	.cfi_escape EXPRESSION, IP, 28, OPERAND, OPERAND, LOAD, LOW_HALF, PLUS, LITERAL(4), PLUS
	.set number, 0
	.rept COUNT
	call *-16(%rsp)
	pushq import_returns + 8 * number(%rip)
	.byte 0xe9
	.long import_leave - . - 4
	int3
	.set number, number + 1
	.endr
end import_stubs

	.section .note.GNU-stack, "", @progbits
