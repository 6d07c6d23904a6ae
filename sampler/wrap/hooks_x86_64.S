/* The hooks of -finstrument-functions. Each goes on to the next library's with the stack as it was,
 * since a program's own may look at their return address. */
#include "sampler/sys/macros_x86_64.inc"

.macro around function
	save rdi, rsi, rax
	lea 24(%rsp), %rdx
	mov %rbp, %rcx
	call \function
	restore rax, rsi, rdi
.endm

.macro hook name, counter, member
exported_function \name
	endbr64
	cmpb $0, hooks_are_on(%rip)
	je 1f
	around \counter
1:	mov libc + \member(%rip), %r11
	test %r11, %r11
	jz 3f
2:	jmp *%r11

	/* An IFUNC's resolver may come here before this library has been relocated. */
3:	lea own_address(%rip), %r11
	cmp %r11, (%r11)
	jne 4f
	around libc_resolve
	mov libc + \member(%rip), %r11
	test %r11, %r11
	jnz 2b
4:	ret
end \name
.endm

	.text
hook __cyg_profile_func_enter, hook_entered, 8
hook __cyg_profile_func_exit, hook_left, 16

	.data
	.p2align 3
own_address:
	.quad own_address

	.section .note.GNU-stack, "", @progbits
