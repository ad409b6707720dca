/* Traces of an awkward shape: "threads N", "functions N" or "depth N". */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTIONS 100000
#define TEXT_OF(value) #value
#define TEXT(value) TEXT_OF(value)

static volatile int sink;

/* The assembler makes these in a second, where the compiler would take a minute. */
__asm__(".macro hook name\n"
	"	lea 1b(%rip), %rdi\n"
	"	mov 8(%rsp), %rsi\n"
	"	call __cyg_profile_func_\\name@PLT\n"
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
	"many_functions:\n"
	".text\n"
	".rept " TEXT(FUNCTIONS) "\nfunction\n.endr\n.popsection\n");

extern void (*const many_functions[FUNCTIONS])(void);

__attribute__((noinline)) static void descend(int depth) /* NOLINT(misc-no-recursion) */
{
	if (depth)
		descend(depth - 1);
	sink++;
}

static void *work(void *nothing)
{
	for (int i = 0; i < 500; i++)
		descend(3);
	return nothing;
}

int main(int count, char **arguments)
{
	long size = strtol(arguments[count - 1], NULL, 10);
	if (!strcmp(arguments[1], "threads")) {
		while (size--) {
			pthread_t thread;
			pthread_create(&thread, NULL, work, NULL);
			pthread_join(thread, NULL);
		}
	} else if (!strcmp(arguments[1], "functions")) {
		for (long call = 0; call < 100 * size; call++)
			many_functions[call % size % FUNCTIONS]();
	} else {
		descend((int)size);
	}
	return 0;
}
