/*
 * rt_call_on_stack: see arch.h. The agent is built without vector registers, but the C library's
 * string functions use them, and clear their upper halves.
 */

/* SSE, AVX and the three parts of AVX-512. Nothing that we call touches x87 or the tiles. */
#define COMPONENTS 0xe6
#define LEGACY_AREA 512
#define HEADER 64

	.text
	.globl rt_call_on_stack
	.hidden rt_call_on_stack
	.type rt_call_on_stack, @function
rt_call_on_stack:
	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	push %rbx
	.cfi_offset %rbx, -24
	test %rdx, %rdx
	cmovnz %rdx, %rsp
	mov %rsi, %r11
	mov area_size(%rip), %ebx
	test %ebx, %ebx
	jnz 2f

	/* The first time: the end of the last component that this processor has. */
	mov $LEGACY_AREA, %r8d
	mov $1, %eax
	cpuid
	bt $27, %ecx /* OSXSAVE */
	jnc 1f
	add $HEADER, %r8d
.irp component, 2, 5, 6, 7
	mov $0xd, %eax
	mov $\component, %ecx
	cpuid
	add %ebx, %eax
	cmp %eax, %r8d
	cmovb %eax, %r8d
.endr
1:	mov %r8d, %ebx
	mov %ebx, area_size(%rip)

2:	sub %rbx, %rsp
	and $-64, %rsp
	cmp $LEGACY_AREA, %ebx
	jne 3f
	fxsave (%rsp)
	call *%r11
	fxrstor (%rsp)
	jmp 4f

3:	xor %edx, %edx
.irp offset, 0, 8, 16, 24, 32, 40, 48, 56
	mov %rdx, LEGACY_AREA + \offset(%rsp)
.endr
	mov $COMPONENTS, %eax
	xsave (%rsp)
	call *%r11
	xor %edx, %edx
	mov $COMPONENTS, %eax
	xrstor (%rsp)

4:	mov -8(%rbp), %rbx
	.cfi_restore %rbx
	leave
	.cfi_restore %rbp
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size rt_call_on_stack, . - rt_call_on_stack

	.local area_size
	.comm area_size, 4, 4

	.section .note.GNU-stack, "", @progbits
