/*
 * Forbids all calls but write and exit_group, by a `syscall` of its own. -DPART=1 leaves only that
 * code, for a library, and -DPART=2 only the rest, which loads the library that it is given.
 * -DBY_HAND sets the call's number as assembly often does. -DLOOK_ALIKE forbids nothing.
 */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "marks.h"

#ifdef LOOK_ALIKE
/* As in a scanner that returns token 317: each jump's distance has the two bytes of `syscall`. */
__asm__(".pushsection .text\n"
	"mov $317, %eax\n"
	"jmp . + 5 + 0x50f\n"
	"jmp . + 5 + 0x50f00\n"
	"jmp . + 5 - 0xfaf1\n"
	".popsection");
#define confine() 0
#elif PART != 2
UNHOOKED long confine(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = {sizeof(code) / sizeof(*code), code};
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
#ifdef BY_HAND
	long result = 0;
#define SETUP "movq $317, %%rax\n"
#else
	long result = SYS_seccomp;
#define SETUP ""
#endif
	__asm__ volatile(SETUP "syscall"
			 : "+a"(result)
			 : "D"(SECCOMP_SET_MODE_FILTER), "S"(0), "d"(&filter)
			 : "rcx", "r11", "memory");
	return result;
}
#endif

#if PART != 1
LEAF(afterwards)

UNHOOKED int main(int count, char **words)
{
#if PART == 2
	long (*confine)(void) = dlsym(dlopen(words[1], RTLD_NOW), "confine");
#endif
	if (confine())
		return 1;
	afterwards();
	return write(STDOUT_FILENO, "done\n", 5) != 5;
}
#endif
