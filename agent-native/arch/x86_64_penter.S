/*
 * What _penter and _pexit jump to (see link/ringtrace-hooks.h). They are called where the compiler
 * has arguments or results in registers, so they keep them all, and save each only when they come
 * to need it. hooks_penter.c does all but the usual case.
 */

#include "agent-native/arch/x86_64_hooks.inc"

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

/*
 * Unwinders pass over `skipped` bytes above the return address, and take the next for it. The site
 * is the address that lies `site` bytes above it.
 */
.macro hook name, kind, record, skipped=0, site=0
	begin_hook \name
	.cfi_def_cfa_offset 8 + \skipped
	save rax, rdx, rcx
	mov 24 + \site(%rsp), %rcx
.if \kind == KIND_LEAVE
	/* As in rt_site_first_entry(). */
	mov PLACE_MASK, %rax
	shr %rax
	lea 1028(%rcx, %rax), %rax
.else
	mov %rcx, %rax
.endif
	look_up %rcx, 3f
.if \site
	and $~MODE_TAIL_BITS, %eax
.endif
	cmp $MODE_OFF, %al
	jne 1f
	restore rcx, rdx, rax
	ret

	.cfi_def_cfa_offset 32 + \skipped
1:	jb 2f
	cmp $MODE_UNTIMED, %al
	jne 8f
0:	save r8
	lea 40 + \site(%rsp), %r8
	make_word
	append \kind, $0, 4f, 6f
	restore r8, rcx, rdx, rax
	ret

	.cfi_def_cfa_offset 32 + \skipped
2:	save r8, rdi
	lea 48 + \site(%rsp), %r8
	make_word
	read_clock %rdi
	append \kind, %rdi, 5f, 7f
	restore rdi, r8, rcx, rdx, rax
	ret

	.cfi_def_cfa_offset 32 + \skipped
3:	save r8
4:	save rdi
5:	xor %edx, %edx
9:	mov %rbp, %rdi
	lea \record(%rip), %rax
	jmp call_and_return\skipped

	.cfi_def_cfa_offset 40 + \skipped
6:	save rdi
7:	lea -RECORD_BYTES(%rcx), %edi
	lea rt_note_penter_late(%rip), %rax
	jmp call_and_return\skipped

	.cfi_def_cfa_offset 32 + \skipped
8:
.if \kind == KIND_LEAVE && !\site
	/* An untimed leave has no target to tell. */
	cmp $MODE_UNTIMED | MODE_TELLS_TARGET, %al
	je 0b
	test $MODE_AFTER_TAIL_CALL, %al
	jz 1f
	restore rcx, rdx, rax
	jmp make_tail_call
	.cfi_def_cfa_offset 32 + \skipped
.endif
1:	save r8, rdi
	mov %eax, %edx
	jmp 9b
	end_hook \name
.endm

	.text
	.hidden rt_record_penter, rt_record_pexit, rt_record_after_tail_call, rt_note_penter_late

/* A weak reference takes nothing out of an archive, so a static link asks for this name. */
	.globl rt_penter_anchor
	.hidden rt_penter_anchor
rt_penter_anchor:
	hook __ringtrace_penter, KIND_ENTER, rt_record_penter
	hook __ringtrace_pexit, KIND_LEAVE, rt_record_pexit
/* For the stubs of proto/stubs.h, whose unwind rules not every unwinder finds. */
	hook rt_agent_stub_enter, KIND_ENTER, rt_record_penter, 8
	hook rt_agent_stub_leave, KIND_LEAVE, rt_record_pexit, 8

	.hidden rt_leave_after_tail_call
	hook rt_leave_after_tail_call, KIND_LEAVE, rt_record_after_tail_call, 0, 8

/*
 * Calls the jump that a leave hook would have returned to, and then returns for its function: see
 * tail_calls.h. Unwinders pass over that function, as they do after any tail call.
 */
	.type make_tail_call, @function
make_tail_call:
	.cfi_startproc
	.cfi_def_cfa_offset 16
	call *(%rsp)
	call rt_leave_after_tail_call
	/* One return for each call, or the processor would mispredict all the later ones. */
	lea 1f(%rip), %r11
	mov %r11, (%rsp)
	ret
	.cfi_def_cfa_offset 8
1:	ret
	end_hook make_tail_call

/*
 * Ends a hook that has saved five registers: calls %rax with %rdi, its caller's stack pointer and
 * %rdx. The first seven that are saved are those of RT_PENTER_REGISTERS, and jumps.c reads all.
 */
.irp skipped, 0, 8
call_and_return\skipped:
	.cfi_startproc
	.cfi_def_cfa_offset 48 + \skipped
	save rsi, r9, r10, r11
	lea 80(%rsp), %rsi
	call *%rax
	test %al, %al
	restore r11, r10, r9, rsi, rdi, r8, rcx, rdx, rax
	jnz make_tail_call
	ret
	.cfi_endproc
.endr

	.section .note.GNU-stack, "", @progbits
