/* Waits in a function that has the unwinding rules RULES, beside the compiler's own. */
#include <stdio.h>
#include <unistd.h>

#ifndef RULES
#define RULES ""
#endif

__attribute__((noinline)) static void linger(void)
{
	puts("ready");
	fflush(stdout);
	char byte;
	while (read(STDIN_FILENO, &byte, 1) > 0)
		continue;
}

/* Its hooks stand after the rules, where those of main() stand before them. */
static inline __attribute__((always_inline)) void await_input(void)
{
	linger();
}

int main(void)
{
	__asm__ volatile(RULES);
	await_input();
	return 0;
}
