/* rt_call_on_stack: see arch.h. Every hook here is an ordinary call, so no vector needs keeping. */

	.text
	.globl rt_call_on_stack
	.hidden rt_call_on_stack
	.type rt_call_on_stack, %function
	.p2align 2
rt_call_on_stack:
	.cfi_startproc
	bti c
	stp x29, x30, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	mov x29, sp
	.cfi_def_cfa_register x29
	cbz x2, 1f
	and sp, x2, #-16
1:	blr x1
	mov sp, x29
	ldp x29, x30, [sp], #16
	.cfi_restore x29
	.cfi_restore x30
	.cfi_def_cfa sp, 0
	ret
	.cfi_endproc
	.size rt_call_on_stack, . - rt_call_on_stack

	.section .note.GNU-stack, "", %progbits
