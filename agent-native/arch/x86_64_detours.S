/*
 * Functions that may return twice cannot be wrapped in C: the wrapper's frame is gone by the second
 * time. A detour calls rt_before_NAME(the six argument registers, the caller's stack pointer), and
 * jumps to the function that it returns, with the stack as the caller left it.
 */
.macro detour name
	.globl \name
	.type \name, @function
\name:
	.cfi_startproc
	endbr64
.irp register, r9, r9, r8, rcx, rdx, rsi, rdi
	push %\register
	.cfi_adjust_cfa_offset 8
.endr
	mov %rsp, %rdi
	lea 64(%rsp), %rsi
	call rt_before_\name
.irp register, rdi, rsi, rdx, rcx, r8, r9, r9
	pop %\register
	.cfi_adjust_cfa_offset -8
.endr
	jmp *%rax
	.cfi_endproc
	.size \name, . - \name
.endm

#include "agent-native/arch/detours.inc"
