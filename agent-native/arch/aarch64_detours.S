/*
 * See x86_64_detours.S. Here there are eight argument registers, and the link register goes on to
 * the function as the caller set it.
 */
.macro detour name
	.globl \name
	.type \name, %function
	.p2align 2
\name:
	.cfi_startproc
	bti c
	stp x29, x30, [sp, #-80]!
	.cfi_def_cfa_offset 80
	.cfi_offset x29, -80
	.cfi_offset x30, -72
	mov x29, sp
	stp x0, x1, [sp, #16]
	stp x2, x3, [sp, #32]
	stp x4, x5, [sp, #48]
	stp x6, x7, [sp, #64]
	add x0, sp, #16
	add x1, sp, #80
	bl rt_before_\name
	/* A function's `bti c` admits a jump only through x16 or x17. */
	mov x16, x0
	ldp x0, x1, [sp, #16]
	ldp x2, x3, [sp, #32]
	ldp x4, x5, [sp, #48]
	ldp x6, x7, [sp, #64]
	ldp x29, x30, [sp], #80
	.cfi_restore x29
	.cfi_restore x30
	.cfi_def_cfa_offset 0
	br x16
	.cfi_endproc
	.size \name, . - \name
.endm

#include "agent-native/arch/detours.inc"
