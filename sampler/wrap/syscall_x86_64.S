/* syscall(). A few numbers go to wrap_system_call(). The others jump on to libc with the stack as
 * it was, which calls such as vfork depend on. */
#include "sampler/sys/macros_x86_64.inc"

#include <sys/syscall.h>

#define NO_PLAIN_FORK 0x80500 /* CLONE_VM | CLONE_FILES | CLONE_SETTLS */
#define WAKING_OPERATIONS 0x43a /* FUTEX_WAKE, both requeues, _WAKE_OP and _WAKE_BITSET */

	.text
exported_function syscall
	endbr64
	.irp number, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_sigaltstack, SYS_execve, SYS_execveat, SYS_exit_group, SYS_fork, SYS_prctl, SYS_seccomp, SYS_mlockall
	cmp $\number, %edi
	je 2f
	.endr
	cmp $SYS_futex, %edi
	jne 3f
	mov $WAKING_OPERATIONS, %eax
	bt %edx, %eax			/* The flags are in higher bits, which this passes over. */
	jc 2f
3:	cmp $SYS_clone, %edi
	jne 1f
	mov %esi, %eax
	and $NO_PLAIN_FORK, %eax
	or %rdx, %rax			/* A stack of its own. */
	jz 2f
1:	mov libc(%rip), %r11		/* Its first member. */
	test %r11, %r11
	jz 2f
	xor %eax, %eax
	jmp *%r11

2:	sub $56, %rsp
	.cfi_adjust_cfa_offset 56
	mov %rsi, (%rsp)
	mov %rdx, 8(%rsp)
	mov %rcx, 16(%rsp)
	mov %r8, 24(%rsp)
	mov %r9, 32(%rsp)
	mov 64(%rsp), %rax
	mov %rax, 40(%rsp)
	movslq %edi, %rdi
	mov %rsp, %rsi
	call wrap_system_call
	add $56, %rsp
	.cfi_adjust_cfa_offset -56
	ret
end syscall

	.section .note.GNU-stack, "", @progbits
