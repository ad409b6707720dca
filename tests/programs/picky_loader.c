/* A program's loader, with no C library. It exits at once: with 1 if the agent is preloaded. */
#ifdef __x86_64__
__asm__(".globl _start; _start: mov %rsp, %rdi; call judge; mov %eax, %edi; mov $60, %eax; "
	"syscall");
#else
__asm__(".globl _start; _start: push %esp; call judge; mov %eax, %ebx; mov $1, %eax; int $0x80");
#endif

static int begins(const char *text, const char *start)
{
	while (*start && *text == *start)
		text++, start++;
	return !*start;
}

__attribute__((used)) static int judge(char **stack)
{
	for (char **variable = stack + 2 + (long)stack[0]; *variable; variable++) {
		for (const char *at = *variable; begins(*variable, "LD_PRELOAD=") && *at; at++) {
			if (begins(at, "libringtrace"))
				return 1;
		}
	}
	return 0;
}
