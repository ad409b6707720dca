/*
 * `ringtrace cflags` has gcc include this in every file. It gives each module a _penter and a
 * _pexit of its own, which return at once unless ringtrace's agent is in the process. So there is
 * nothing to link, and the program runs where ringtrace is not installed.
 *
 * A detach clears the entry of __ringtrace_switch. It cannot clear a hook's own, as a thread may
 * be between the test and the jump.
 *
 * gcc's return hook can only be named __return__. The code is in bytes so that -masm=intel reads
 * it too.
 */
#if defined __x86_64__ && !defined __ASSEMBLER__ && !defined RINGTRACE_HOOK
#pragma GCC system_header

/* clang-format off */
#define RINGTRACE_TEST(symbol)                                                      \
	".weak " symbol "\n"                                                        \
	".byte 0x48, 0x83, 0x3d\n" /* cmpq $0, symbol@GOTPCREL(%rip) */             \
	".long " symbol "@GOTPCREL - 5\n"                                           \
	".byte 0\n"

#define RINGTRACE_HOOK(name, agent)                                                 \
	".weak " name "\n"                                                          \
	".hidden " name "\n"                                                        \
	".type " name ", @function\n"                                               \
	".p2align 5\n"                                                              \
	name ":\n"                                                                  \
	".cfi_startproc\n"                                                          \
	RINGTRACE_TEST("__ringtrace_switch")                                        \
	".byte 0x75, 1, 0xc3\n"    /* jne over the next; ret */                     \
	RINGTRACE_TEST(agent)                                                       \
	".byte 0x74, 0xf5\n"       /* je to that ret */                             \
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
