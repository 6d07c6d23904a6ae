/* The parts of sampler/sys/x86_64.h that C cannot express. */
#include "sampler/sys/macros_x86_64.inc"

#include <sys/syscall.h>

	.section .text.hot, "ax", @progbits /* See common/tick_path.h. */

function call_on_stack
	push %rbp
	.cfi_adjust_cfa_offset 8
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov %rdx, %rsp
	mov %rdi, %rax
	mov %rsi, %rdi
	call *%rax
	leave
	.cfi_def_cfa %rsp, 8
	ret
end call_on_stack

function raw_system_call
	mov %rdi, %rax
	mov (%rsi), %rdi
	mov 16(%rsi), %rdx
	mov 24(%rsi), %r10
	mov 32(%rsi), %r8
	mov 40(%rsi), %r9
	mov 8(%rsi), %rsi
	syscall
	ret
end raw_system_call

function raw_clone
	mov %rsi, %r9			/* A system call keeps these two. */
	mov %rdx, %r8
	lea -256(%rsp), %rsi
	and $-16, %rsi
	mov $SYS_clone, %eax
	syscall
	test %rax, %rax
	jz 1f
	ret
1:	.cfi_undefined %rip
	mov %r8, %rdi
	call *%r9
	xor %edi, %edi
	mov $SYS_exit, %eax
	syscall
end raw_clone

/* The sampler's own copies of what compilers call. A sanitizer replaces libc's, and would report
 * the copying of a stack as an overflow. */

function memcpy
	mov %rdi, %rax
	mov %rdx, %rcx
	rep movsb
	ret
end memcpy

function memset
	mov %rdi, %r8
	mov %esi, %eax
	mov %rdx, %rcx
	rep stosb
	mov %r8, %rax
	ret
end memset

function memcmp
	xor %eax, %eax
1:	sub $1, %rdx
	jb 2f
	movzbl (%rdi), %eax
	movzbl (%rsi), %ecx
	inc %rdi
	inc %rsi
	sub %ecx, %eax
	jz 1b
2:	ret
end memcmp

function strlen
	mov $-1, %rax
1:	inc %rax
	cmpb $0, (%rdi,%rax)
	jne 1b
	ret
end strlen

	.section .note.GNU-stack, "", @progbits
