/*
 * Copied into the target. Calls %r12 with %r13, %r14 and %r15, keeps errno, whose address %rbp
 * gives, and leaves the result in %r12. It does so only if it can take the mutex that lies on top
 * of the stack, above which are pthread_mutex_trylock and pthread_mutex_unlock; %r14 is 0 if it
 * could. The signal stops the thread for its tracer, and is ignored if there is none. Then the
 * thread returns through the signal frame at %rbx.
 */
#include <sys/syscall.h>

#define SIGURG 23

	.section .rodata
	.globl rt_call_code, rt_call_code_signalled, rt_call_code_end
rt_call_code:
	mov (%rsp), %rdi
	call *8(%rsp)
	test %eax, %eax
	jnz 1f

	call *%rbp
	mov %rax, %rbp
	mov %r13, %rdi
	mov %r14, %rsi
	mov %r15, %rdx
	mov (%rbp), %r13d
	call *%r12
	mov %r13d, (%rbp)
	mov %rax, %r12
	mov (%rsp), %rdi
	call *16(%rsp)
	xor %eax, %eax
1:	mov %eax, %r14d

	mov $SYS_getpid, %eax
	syscall
	mov %eax, %edi
	mov $SYS_gettid, %eax
	syscall
	mov %eax, %esi
	mov $SIGURG, %edx
	mov $SYS_tgkill, %eax
	syscall
rt_call_code_signalled:
	lea 8(%rbx), %rsp
	mov $SYS_rt_sigreturn, %eax
	syscall
rt_call_code_end:

	.section .note.GNU-stack, "", @progbits
