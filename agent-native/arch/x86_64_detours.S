/*
 * Functions that may return twice cannot be wrapped in C: the wrapper's frame is gone by the second
 * time. A detour calls rt_before_NAME(first argument, second argument, caller's stack pointer), and
 * jumps to the function that it returns, with the stack as the caller left it.
 */
.macro detour name
	.globl \name
	.type \name, @function
\name:
	.cfi_startproc
	endbr64
	lea 8(%rsp), %rdx
	push %rdi
	.cfi_adjust_cfa_offset 8
	push %rsi
	.cfi_adjust_cfa_offset 8
	push %rdx
	.cfi_adjust_cfa_offset 8
	call rt_before_\name
	pop %rdx
	.cfi_adjust_cfa_offset -8
	pop %rsi
	.cfi_adjust_cfa_offset -8
	pop %rdi
	.cfi_adjust_cfa_offset -8
	jmp *%rax
	.cfi_endproc
	.size \name, . - \name
.endm

	.text
	detour vfork
	detour swapcontext

	.section .note.GNU-stack, "", @progbits
