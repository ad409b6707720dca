/*
 * `ringtrace cflags` has gcc include this in every file. It gives each module a _penter and a
 * _pexit of its own, which return at once unless ringtrace's agent is in the process. So there is
 * nothing to link, and the program runs where ringtrace is not installed.
 *
 * gcc's return hook can only be named __return__. The code is in bytes so that -masm=intel reads
 * it too.
 */
#if defined __x86_64__ && !defined __ASSEMBLER__ && !defined RINGTRACE_HOOK
#pragma GCC system_header

/* clang-format off */
#define RINGTRACE_HOOK(name, agent)                                                 \
	".weak " agent "\n"                                                         \
	".weak " name "\n"                                                          \
	".hidden " name "\n"                                                        \
	".type " name ", @function\n"                                               \
	".p2align 5\n"                                                              \
	name ":\n"                                                                  \
	".cfi_startproc\n"                                                          \
	".byte 0x48, 0x83, 0x3d\n" /* cmpq $0, agent@GOTPCREL(%rip) */              \
	".long " agent "@GOTPCREL - 5\n"                                            \
	".byte 0\n"                                                                 \
	".byte 0x75, 1, 0xc3\n"    /* jne over the next; ret */                     \
	".byte 0xff, 0x25\n"       /* jmp *agent@GOTPCREL(%rip) */                  \
	".long " agent "@GOTPCREL - 4\n"                                            \
	".cfi_endproc\n"                                                            \
	".size " name ", . - " name "\n"

/* With link-time optimization, the assembler reads this once for each file. */
__asm__(".ifndef .Lringtrace_hooks\n"
	".pushsection .text.ringtrace_hooks, \"axG\", @progbits, ringtrace_hooks, comdat\n"
	".Lringtrace_hooks:\n"
	RINGTRACE_HOOK("_penter", "__ringtrace_penter")
	RINGTRACE_HOOK("_pexit", "__ringtrace_pexit")
	".weak __return__\n"
	".hidden __return__\n"
	".set __return__, _pexit\n"
	".popsection\n"
	".endif\n");
/* clang-format on */
#endif
