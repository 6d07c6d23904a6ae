# Hand-written code without tables. Each function counts its argument down.
	.text
	.macro function name
	.p2align 4
	.globl \name
	.type \name, @function
\name:
	.endm

	function frameless
1:	dec %rdi
	jnz 1b
	ret

	function pushes
	push %rbx
	push %rbp
	sub $200, %rsp
	xor %ebp, %ebp
1:	dec %rdi
	jnz 1b
	add $200, %rsp
	pop %rbp
	pop %rbx
	ret

	function realigns
	push %rbp
	mov %rsp, %rax
	sub $8, %rsp
	and $-32, %rsp
	mov %rax, (%rsp)
	mov %rsp, %rbp
	lea -96(%rbp), %rsp
1:	dec %rdi
	jnz 1b
	mov %rbp, %rsp
	pop %rsp
	pop %rbp
	ret

	function calls_on
	sub $24, %rsp
	call frameless@plt
	add $24, %rsp
	ret

	# Nothing in its instructions tells where its frame ends.
	function obscure
	mov $40, %eax
	sub %rax, %rsp
	movq $0, (%rsp)
1:	dec %rdi
	jnz 1b
	add %rax, %rsp
	ret

	.section .note.GNU-stack, "", @progbits
