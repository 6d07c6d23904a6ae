/* The handler that the kernel calls; see sampler/signal/action.h. */
#include "sampler/sys/macros_x86_64.inc"

	.section .text.hot, "ax", @progbits /* See common/tick_path.h. */

function signal_entry
	endbr64
	mov %rsp, %rax
	push $0
	.cfi_adjust_cfa_offset 8
	push %rax
	.cfi_adjust_cfa_offset 8
	push %rdx
	.cfi_adjust_cfa_offset 8
	push %rsi
	.cfi_adjust_cfa_offset 8
	movslq %edi, %rdi
	push %rdi
	.cfi_adjust_cfa_offset 8
	mov %rsp, %rdi
	call route_signal
	mov (%rsp), %rdi
	mov 8(%rsp), %rsi
	mov 16(%rsp), %rdx
	mov 32(%rsp), %r11
	mov 24(%rsp), %rsp
	.cfi_def_cfa_offset 8
	xor %eax, %eax
	test %r11, %r11
	jz 1f
	jmp *%r11
1:	ret
end signal_entry

	.section .note.GNU-stack, "", @progbits
