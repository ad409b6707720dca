/*
 * What _penter and _pexit jump to (see link/ringtrace-hooks.h). They are called where the compiler
 * has arguments or results in registers, so they keep them all. In C that would save nine before
 * looking at the site, which is most of the cost of one that is off. So this is the lookup of
 * rt_try_record_hook() in two registers; hooks_penter.c checks the offsets, and does the rest.
 */

#define INDEX rt_agent(%rip)
#define INDEX_MASK rt_agent + 8(%rip)
#define SITE_AND_MODE 8
#define MODE_UNTIMED 3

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

.macro hook name, record, is_leave
	.p2align 6
	.globl \name
	.type \name, @function
\name:
	.cfi_startproc
	save rax, rdx
	mov 16(%rsp), %rax
	shr $3, %rax
.if \is_leave
	mov INDEX_MASK, %rdx
	shr %rdx
	lea 129(%rax, %rdx), %rax
.endif
	mov INDEX, %rdx
	test %rdx, %rdx
	jz 1f
	and INDEX_MASK, %rax
	shl $4, %rax
	add %rdx, %rax
	mov 16(%rsp), %rdx
	cmp (%rax), %rdx
	jne 1f
	mov SITE_AND_MODE(%rax), %eax
	cmp $MODE_UNTIMED, %al
	je 2f
	test %al, %al
	jz 2f
	restore rdx, rax
	ret

	.cfi_adjust_cfa_offset 16
1:	xor %eax, %eax
2:	save rsi, rdi
	mov %eax, %edi
	lea 40(%rsp), %rsi
	mov %rbp, %rdx
	call \record
	restore rdi, rsi, rdx, rax
	ret
	.cfi_endproc
	.size \name, . - \name
.endm

	.text
	.hidden rt_agent, rt_record_penter, rt_record_pexit

/* A weak reference takes nothing out of an archive, so a static link asks for this name. */
	.globl rt_penter_anchor
	.hidden rt_penter_anchor
rt_penter_anchor:
	hook __ringtrace_penter, rt_record_penter, 0
	hook __ringtrace_pexit, rt_record_pexit, 1

	.section .note.GNU-stack, "", @progbits
