/* A service to attach to. It obeys each line of its input, and answers with one. */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "scenario.h"

LEAF(apple)
LEAF(pear)
LEAF(in_child)
LEAF(after)

CALLED void work(const char *count)
{
	for (long i = atol(count); i > 0; i--) {
		apple();
		pear();
	}
}

static jmp_buf landing;

CALLED void inner(void)
{
	longjmp(landing, 1);
}

CALLED void jump(const char *unused)
{
	if (!setjmp(landing))
		inner();
	after();
}

static ucontext_t home, away;

CALLED void on_fiber(void)
{
	swapcontext(&away, &home);
	apple();
}

CALLED void fiber(const char *unused)
{
	static char stack[64 << 10];
	getcontext(&away);
	away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
	away.uc_link = &home;
	makecontext(&away, on_fiber, 0);
	swapcontext(&home, &away);
	pear();
	swapcontext(&home, &away);
}

CALLED void spawn(const char *unused)
{
	if (vfork() == 0) {
		in_child();
		_exit(0);
	}
	wait(NULL);
	after();
}

UNHOOKED static void *renamed(void *unused)
{
	apple();
	pthread_setname_np(pthread_self(), "orchard");
	return NULL;
}

UNHOOKED static void name(const char *unused)
{
	run_thread(renamed);
}

UNHOOKED static void load(const char *path)
{
	void *library = dlopen(path, RTLD_LAZY);
	REQUIRE(library);
	((void (*)(void))dlsym(library, "plugin_run"))();
}

/* The grandchild takes over the input, as the parent only waits for its end. */
UNHOOKED static void hand_over(const char *unused)
{
	int ends[2];
	char byte;
	REQUIRE(pipe(ends) == 0);
	if (fork()) {
		close(ends[1]);
		_exit(read(ends[0], &byte, 1));
	}
	if (fork())
		_exit(0);
	in_child();
}

/* Who has the hook now. Taking its address makes a GLOB_DAT entry, where else a JUMP_SLOT is. */
UNHOOKED static void owner(const char *unused)
{
#ifdef TELLS_OWNER
	extern void __cyg_profile_func_enter(void *, void *);
	extern char __ringtrace_switch __attribute__((weak));
	Dl_info hook;
	REQUIRE(dladdr(__cyg_profile_func_enter, &hook));
	printf("%s %s ", basename(hook.dli_fname), &__ringtrace_switch ? "on" : "off");
#endif
}

UNHOOKED static void pid(const char *unused)
{
	printf("%d ", getpid());
}

UNHOOKED static void exec(const char *unused)
{
	execlp("cat", "cat", NULL);
}

UNHOOKED static void *exec_when_traced(void *unused)
{
	char status[4096];
	do {
		int fd = open("/proc/self/status", O_RDONLY);
		status[read(fd, status, sizeof(status) - 1)] = '\0';
		close(fd);
	} while (strstr(status, "TracerPid:\t0\n"));
	exec(NULL);
	abort();
}

UNHOOKED static void exec_under_tracer(const char *unused)
{
	start_thread(exec_when_traced, 256 << 10);
}

UNHOOKED static void quit(const char *unused)
{
	exit(0);
}

UNHOOKED static void install(struct sock_filter *code, unsigned short length)
{
	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){length, code}) ==
		0);
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF_IS(value, yes, no) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, yes, no)
#define ANSWER(action) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action)

UNHOOKED static void forbid(const char *number)
{
	struct sock_filter code[] = {LOAD(nr), IF_IS(atoi(number), 0, 1), ANSWER(KILL_PROCESS),
				     ANSWER(ALLOW)};
	install(code, sizeof(code) / sizeof(*code));
}

/* The rules of systemd's MemoryDenyWriteExecute, but fatal. */
UNHOOKED static void deny_write_execute(const char *unused)
{
	struct sock_filter code[] = {
		LOAD(nr),
		IF_IS(SYS_mprotect, 0, 2),
		LOAD(args[2]),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 4, 5),
		IF_IS(SYS_mmap, 0, 4),
		LOAD(args[2]),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, PROT_WRITE | PROT_EXEC),
		IF_IS(PROT_WRITE | PROT_EXEC, 0, 1),
		ANSWER(KILL_PROCESS),
		ANSWER(ALLOW),
	};
	install(code, sizeof(code) / sizeof(*code));
}

/* The signal comes within the C library, where a thread may hold any lock. */
UNHOOKED static void wait_in_handler(int signal)
{
	char byte;
	REQUIRE(write(1, "waiting\n", 8) == 8 && read(0, &byte, 1) == 1);
}

UNHOOKED static void interrupt_libc(const char *unused)
{
	signal(SIGUSR1, wait_in_handler);
	raise(SIGUSR1);
}

#define COMMAND(function) {#function, function}
static const struct {
	const char *name;
	void (*run)(const char *argument);
} commands[] = {
	COMMAND(work),
	COMMAND(jump),
	COMMAND(fiber),
	COMMAND(spawn),
	COMMAND(name),
	COMMAND(load),
	COMMAND(hand_over),
	COMMAND(owner),
	COMMAND(pid),
	COMMAND(exec),
	COMMAND(quit),
	COMMAND(exec_under_tracer),
	COMMAND(forbid),
	COMMAND(deny_write_execute),
	COMMAND(interrupt_libc),
};

UNHOOKED static void serve(void)
{
	char line[4096];
	while (fgets(line, sizeof(line), stdin)) {
		char *argument = line;
		const char *word = strsep(&argument, " \n");
		argument[strcspn(argument, "\n")] = '\0';
		for (size_t i = 0; i < sizeof(commands) / sizeof(*commands); i++) {
			if (strcmp(word, commands[i].name) == 0)
				commands[i].run(argument);
		}
		puts("ok");
	}
}

__attribute__((used, section("scenarios"))) static struct scenario row = {"serve", serve};
