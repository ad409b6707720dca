/* Does what no hook survives, as -DPERIL says, and then goes on calling functions. */
#include <asm/prctl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "marks.h"

static inline __attribute__((always_inline)) void own_call(long number, long first, long second)
{
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(first), "S"(second), "d"(0)
			 : "rcx", "r11", "memory");
}

LEAF(afterwards)

static int child(void *unused)
{
	afterwards();
	return 0;
}

#ifdef SAYS
__attribute__((used)) static const char said[] = SAYS;
#endif

#ifdef DEFINES
__attribute__((used)) LEAF(DEFINES)
#endif

	int main(int count, char **arguments)
{
	static char room[64 << 10];
#if PERIL == 1
	own_call(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
#elif PERIL == 2
	own_call(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 0);
#elif PERIL == 3
	own_call(SYS_arch_prctl, ARCH_SET_FS, (long)(room + (sizeof(room) / 2)));
#elif PERIL == 4
	/* Not every processor has it. */
	if (count > 1)
		__asm__ volatile("wrfsbase %0" : : "r"(room));
#elif PERIL == 5
	waitpid(clone(child, room + sizeof(room), CLONE_VM | SIGCHLD, NULL), NULL, 0);
#else
	own_call(SYS_prctl, PR_SET_NAME, (long)"harmless");
#endif
	afterwards();
	own_call(SYS_exit, 0, 0);
}
