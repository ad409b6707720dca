/* The usual case of the quick probes. managed.c has the rest, and says what they do. */

#include "agent-native/arch/x86_64_hooks.inc"

#define SITES rt_agent + 24(%rip)
#define FIRST_METHOD rt_agent + 32(%rip)
#define MAX_SITES (1 << 20)
#define SITE_MODE 20
#define RETURN_SLOT 8
#define RETURN_ADDRESS 16
#define MOST_FRAME_BYTES (64 << 10)

.macro probe name, kind, otherwise
	begin_hook \name
	mov %edi, %eax
	sub FIRST_METHOD, %eax
	jz \otherwise
	cmp $MAX_SITES - 1, %eax
	jae \otherwise
	cmpq $0, INDEX
	je \otherwise
	lea 8(%rsp), %r8
.if \kind == KIND_ENTER
	mov rt_local@gottpoff(%rip), %rdx
	mov %fs:RETURN_SLOT(%rdx), %rcx
	test %rcx, %rcx
	jnz 3f
	/* As probed_frame(). */
1:	mov %rbp, %rcx
	sub %r8, %rcx
	cmp $MOST_FRAME_BYTES, %rcx
	cmovb %rbp, %r8
	add $16, %r8
.else
	inc %eax
.endif
	shl $5, %eax
	mov SITES, %rcx
	mov SITE_MODE(%rcx, %rax), %ecx
	shl $3, %eax
	make_word
	cmp $MODE_UNTIMED, %ecx
	jne 2f
	append \kind, $0, \otherwise, 4f
	xor %eax, %eax
	ret

2:	cmp $MODE_TIMED, %ecx
	jne \otherwise
	read_clock %r9
	append \kind, %r9, \otherwise, 4f
	xor %eax, %eax
	ret

.if \kind == KIND_ENTER
3:	mov (%rcx), %rcx
	cmp %fs:RETURN_ADDRESS(%rdx), %rcx
	je 1b
	jmp \otherwise
.endif

4:	lea -RECORD_BYTES(%rcx), %edi
	jmp rt_note_probe_late
	end_hook \name
.endm

	.text
	.hidden rt_probe_enter, rt_probe_leave, rt_note_probe_late
	probe rt_managed_enter, KIND_ENTER, rt_probe_enter
	probe rt_managed_leave, KIND_LEAVE, rt_probe_leave

	.section .note.GNU-stack, "", @progbits
