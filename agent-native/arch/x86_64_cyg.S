/* hooks_cyg.c, for x86-64. */

#include "agent-native/arch/x86_64_hooks.inc"

#define SITE_CYG_ENTER 1
#define SITE_CYG_LEAVE 2
#define MODE_VALUES 4
#define SITE_SHIFT 8

/* To %r8. If a function jumped to its leave hook, its frame is gone: step back inside it. */
.macro callers_stack kind
	lea 8(%rsp), %r8
.if \kind == KIND_LEAVE
	cmp (%rsp), %rsi
	cmove %rsp, %r8
.endif
.endm

/* A copy of RT_CLASSIC_REGISTERS, just below the hook's return address. */
.macro copy_registers
.irp register, rbx, rbp, r12, r13, r14, r15
	push %\register
	.cfi_adjust_cfa_offset 8
.endr
.endm

.macro hook name, kind, site_kind, valued
	begin_hook \name
.if \kind == KIND_ENTER
	mov (%rsp), %rax
	mov %rdi, %rcx
	shl $32, %rcx
	xor %rax, %rcx
	look_up %rcx, 3f
.else
	mov %rdi, %rax
	look_up %rdi, 3f
.endif
	/* An attached service is mostly muted, so that case takes no branch. */
	cmp $MODE_OFF, %al
	jne 1f
	ret

1:	jb 2f
	cmp $MODE_UNTIMED, %al
	jne 5f
	callers_stack \kind
	make_word
	append \kind, $0, 3f, 4f
	ret

2:	callers_stack \kind
	make_word
	read_clock %r9
	append \kind, %r9, 3f, 4f
	ret

5:	cmp $MODE_VALUES, %al
	jne 3f
.if \kind == KIND_LEAVE
	cmp (%rsp), %rsi
	je 3f
.endif
	copy_registers
	mov %rsp, %rdx
	push %rdi
	.cfi_adjust_cfa_offset 8
	shr $SITE_SHIFT, %eax
	mov %eax, %esi
	call \valued
	mov (%rsp), %rdi
	add $56, %rsp
	.cfi_def_cfa_offset 8
	/* Anything but the return address, which would say that the function has jumped here. */
	xor %esi, %esi
	test %al, %al
	jz 3f
	ret

3:	callers_stack \kind
	mov %r8, %rcx
	mov %rbp, %r8
	mov (%rsp), %rdx
	mov %rdi, %rsi
	mov $\site_kind, %edi
	jmp copy_registers_and_record

4:	lea -RECORD_BYTES(%rcx), %edi
	jmp rt_note_late
	end_hook \name
.endm

	.text
	.hidden rt_record_classic_hook, rt_note_late, rt_try_valued_enter, rt_try_valued_leave
	hook __cyg_profile_func_enter, KIND_ENTER, SITE_CYG_ENTER, rt_try_valued_enter
	hook __cyg_profile_func_exit, KIND_LEAVE, SITE_CYG_LEAVE, rt_try_valued_leave

/* Adds them as a sixth argument. */
copy_registers_and_record:
	.cfi_startproc
	copy_registers
	mov %rsp, %r9
	call rt_record_classic_hook
	add $48, %rsp
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc

	.section .note.GNU-stack, "", @progbits
