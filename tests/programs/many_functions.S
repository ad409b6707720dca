/*
 * Calls each of COUNT hooked functions twice. They are named STEM and a number from 0. A compiler
 * would take a minute for what this takes a moment.
 */
.macro hook name, function
	lea \function(%rip), %rdi
	mov 8(%rsp), %rsi
	call \name@PLT
.endm

.macro define name
	.type \name, @function
\name:
1:	.cfi_startproc
	push %rax
	.cfi_def_cfa_offset 16
	hook __cyg_profile_func_enter, 1b
	hook __cyg_profile_func_exit, 1b
	pop %rax
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
	.size \name, . - 1b
	.pushsection .text.calls, "ax"
	call 1b
	.popsection
.endm

	.section .text.calls, "ax"
	.globl main
main:
	push %rbx
	mov $2, %ebx
.Lround:

	.text
	.altmacro
.macro define_numbered stem, number
	define \stem\number
.endm
	.set .Lnumber, 0
.rept COUNT
	define_numbered STEM, %.Lnumber
	.set .Lnumber, .Lnumber + 1
.endr
	.noaltmacro

	.section .text.calls, "ax"
	dec %ebx
	jnz .Lround
	pop %rbx
	xor %eax, %eax
	ret

	.section .note.GNU-stack, "", @progbits
