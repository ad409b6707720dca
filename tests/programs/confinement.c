/* A program that takes away its own rights, after tracing has begun. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "scenario.h"

enum {
	NOBODY = 65534
};

LEAF(before)
LEAF(after)

CALLED void *in_thread(void *unused)
{
	after();
	return unused;
}

/* Needs all that an agent can need: new sites, a new thread and a new process. */
UNHOOKED static void carry_on(void)
{
	after();
	run_thread(in_thread);
	int status;
	if (!fork()) {
		after();
		return;
	}
	REQUIRE(wait(&status) > 0);
	printf("child: %d\n", status);
}

SCENARIO(changes_root)
{
	before();
	REQUIRE(chroot(arguments[2]) == 0 && chdir("/") == 0);
	carry_on();
}

SCENARIO(drops_rights)
{
	before();
	REQUIRE(setresgid(NOBODY, NOBODY, NOBODY) == 0 && setresuid(NOBODY, NOBODY, NOBODY) == 0);
	carry_on();
}

SCENARIO(tells_user)
{
	printf("%d\n", geteuid());
}

/* Arguments: the resource and its limit. */
SCENARIO(limits_itself)
{
	before();
	rlim_t limit = number_argument(1);
	REQUIRE(setrlimit(number_argument(0), &(struct rlimit){limit, limit}) == 0);
	REQUIRE(malloc(16 << 20));
	carry_on();
}

#define LOAD_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))
#define ON(call, action) \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)
#define ALLOW(call) ON(call, SECCOMP_RET_ALLOW)

/* Arguments: "prctl", "SYS_prctl" or "seccomp", and the action for a call that is not allowed. */
UNHOOKED static void install(struct sock_filter *code, size_t size)
{
	struct sock_fprog filter = {size / sizeof(*code), code};
	code[filter.len - 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, number_argument(1));
	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	if (!strcmp(arguments[2], "prctl"))
		REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
	else if (!strcmp(arguments[2], "SYS_prctl"))
		REQUIRE(syscall(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
	else
		REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0);
}

UNHOOKED static void call_often(void)
{
	for (int i = 0; i < 100000; i++)
		after();
	REQUIRE(write(STDOUT_FILENO, "done\n", 5) == 5);
}

SCENARIO(writes_and_blocks_signals)
{
	struct sock_filter code[] = {
		LOAD_NUMBER, ALLOW(write), ALLOW(exit_group), ALLOW(rt_sigprocmask), {0}};
	before();
	install(code, sizeof(code));
	call_often();
}

/* No handler and no hook runs in the child before it has its filter. */
SCENARIO(filtered_clone)
{
	struct sock_filter code[] = {
		LOAD_NUMBER, ALLOW(write), ALLOW(exit_group), ALLOW(rt_sigprocmask), {0}};
	int status;
	if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
		install(code, sizeof(code));
		call_often();
		return;
	}
	REQUIRE(wait(&status) > 0);
	printf("child: %d\n", status);
}

/* The first filter ends the recording, and the second forbids what is left of the agent's calls. */
SCENARIO(two_filters)
{
	struct sock_filter first[] = {LOAD_NUMBER,  ALLOW(write),  ALLOW(exit_group),
				      ALLOW(prctl), ALLOW(getpid), {0}};
	struct sock_filter second[] = {LOAD_NUMBER, ALLOW(write), ALLOW(exit_group), {0}};
	install(first, sizeof(first));
	install(second, sizeof(second));
	call_often();
}

SCENARIO(only_writes)
{
	struct sock_filter code[] = {LOAD_NUMBER, ALLOW(write), ALLOW(exit_group), {0}};
	before();
	install(code, sizeof(code));
	call_often();
}

/* Allows what the program itself needs for a thread and a child, and no more. */
SCENARIO(filtered_family)
{
	struct sock_filter code[] = {
		LOAD_NUMBER,
		ALLOW(write),
		ALLOW(exit_group),
		ALLOW(exit),
		ALLOW(clone),
		ALLOW(clone3),
		ALLOW(wait4),
		ALLOW(mmap),
		ALLOW(mprotect),
		ALLOW(madvise),
		ALLOW(brk),
		ALLOW(getrandom),
		ALLOW(futex),
		ALLOW(rt_sigaction),
		ALLOW(rt_sigprocmask),
		ALLOW(rseq),
		ALLOW(set_robust_list),
		{0},
	};
	before();
	install(code, sizeof(code));
	carry_on();
}

/* Strict mode also forbids reading the cycle counter. */
SCENARIO(strict)
{
	before();
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
	call_often();
	syscall(SYS_exit, 3);
}
