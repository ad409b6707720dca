/*
 * rt_try_record_hook() and rt_append() in assembly. An event that reads no clock costs what its
 * instructions cost, and the compiler needs half as many again. hooks_penter.c checks the numbers.
 */

#define INDEX rt_agent(%rip)
#define PLACE_MASK rt_agent + 8(%rip)
#define BLOCKS rt_agent + 16(%rip)
#define SITE_AND_MODE 8
#define MODE_TIMED 0
#define MODE_OFF 1
#define MODE_UNTIMED 3
#define MODE_AFTER_TAIL_CALL 8
#define MODE_TELLS_TARGET 16
#define MODE_TAIL_BITS 0xf8
#define CURSOR_STEP 0xffffff0000000010
#define RECORD_BYTES 16
#define KIND_LEAVE 0
#define KIND_ENTER 4
#define PREFETCH_BYTES 512

	.hidden rt_agent, rt_local

/* From a site's place in %rax to its site and mode in %eax. Changes %rdx. */
.macro look_up key, missing
	mov INDEX, %rdx
	test %rdx, %rdx
	jz \missing
	and PLACE_MASK, %rax
	cmp \key, (%rdx, %rax, 2)
	jne \missing
	mov SITE_AND_MODE(%rdx, %rax, 2), %eax
.endm

/* From that, and the caller's stack pointer in %r8, to the record's word in %r8. */
.macro make_word
	shl $30, %r8
	or %rax, %r8
.endm

/* The clock is read first, so a handler that cuts in is wholly before or after the event. */
.macro read_clock register
	rdtsc
	shl $32, %rdx
	lea (%rax, %rdx), \register
.endm

/* Changes %rax, %rcx, %rdx and %r8. At `late`, %ecx is the offset at which the record ends. */
.macro append kind, ticks, no_room, late
	mov rt_local@gottpoff(%rip), %rdx
	mov %fs:(%rdx), %rdx
	test %rdx, %rdx
	jz \no_room
	movabs $CURSOR_STEP, %rax
	xadd %rax, (%rdx)
	js \no_room
	mov %eax, %ecx
	shr $32, %rax
	/* The lap takes the mode's place. */
.if \kind
	or $\kind, %eax
.endif
	mov %al, %r8b
	mov BLOCKS, %rax
	movq \ticks, (%rax, %rcx)
	mov %r8, 8(%rax, %rcx)
	prefetchw PREFETCH_BYTES(%rax, %rcx)
	add $RECORD_BYTES, %ecx
	cmp %ecx, (%rdx)
	jne \late
.endm

.macro begin_hook name
	.p2align 6
	.globl \name
	.type \name, @function
\name:
	.cfi_startproc
.endm

.macro end_hook name
	.cfi_endproc
	.size \name, . - \name
.endm
