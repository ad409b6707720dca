/* Defines what functions.h declares, for a number FUNCTIONS. */
#include "functions.h"

#define TEXT_OF(value) #value
#define TEXT(value) TEXT_OF(value)

const long function_count = FUNCTIONS;

/* The assembler makes these in a second, where the compiler would take a minute. */
__asm__(".macro hook name\n"
	"	lea 1b(%rip), %rdi\n"
	"	mov 8(%rsp), %rsi\n"
#ifndef NO_HOOKS
	"	call __cyg_profile_func_\\name@PLT\n"
#endif
	".endm\n"
	".macro function\n"
	"	.type one_of_many_functions_\\@, @function\n"
	"one_of_many_functions_\\@:\n"
	"1:	.cfi_startproc\n"
	"	push %rax\n"
	"	.cfi_adjust_cfa_offset 8\n"
	"	hook enter\n"
	"	hook exit\n"
	"	pop %rax\n"
	"	.cfi_adjust_cfa_offset -8\n"
	"	ret\n"
	"	.cfi_endproc\n"
	"	.size one_of_many_functions_\\@, . - 1b\n"
	"	.pushsection .data.rel.ro\n"
	"	.quad 1b\n"
	"	.popsection\n"
	".endm\n"
	".pushsection .data.rel.ro, \"aw\"\n"
	".balign 8\n"
	".globl functions\n"
	"functions:\n"
	".text\n"
	".rept " TEXT(FUNCTIONS) "\nfunction\n.endr\n.popsection\n");
