/* What the assembler files share. Each macro keeps the unwind rules true. */

.macro exported_function name
	.globl \name
	.type \name, @function
	.p2align 4
\name:
	.cfi_startproc
.endm

.macro function name
	.hidden \name
	exported_function \name
.endm

.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

.macro save registers:vararg
	.irp register, \registers
	push %\register
	.cfi_adjust_cfa_offset 8
	.endr
.endm

.macro restore registers:vararg
	.irp register, \registers
	pop %\register
	.cfi_adjust_cfa_offset -8
	.endr
.endm
