/* dlsym's wrapper. It jumps, so that the loader still sees who has called. */
#include "sampler/sys/macros_x86_64.inc"

	.text

function heap_dlsym
	sub $24, %rsp
	.cfi_adjust_cfa_offset 24
	mov %rdi, (%rsp)
	mov %rsi, 8(%rsp)
	call heap_route_dlsym
	mov (%rsp), %rdi
	mov 8(%rsp), %rsi
	add $24, %rsp
	.cfi_adjust_cfa_offset -24
	jmp *%rax
end heap_dlsym

	.section .note.GNU-stack, "", @progbits
