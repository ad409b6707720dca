/* What could make the reading of values harm a program, or mix them up. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "../scenario.h"
#include "say.h"

enum {
	PAGE = 4096
};

KEPT void take_text(const char *text)
{
	USE(text);
}

/* Its values follow from the first, so a test can tell if they have been mixed up. */
KEPT long take_series(long a, long b, long c, long d)
{
	USE(a);
	USE(b);
	USE(c);
	HIDE(d);
	return d;
}

KEPT long other(long secret, const char *text)
{
	USE(text);
	HIDE(secret);
	return secret;
}

static UNHOOKED void pass(const char *text, const char *shown)
{
	errno = EDOM;
	take_text(text);
	REQUIRE(errno == EDOM);
	if (shown)
		printf("take_text(text=%s)\n", shown);
	else
		printf("take_text(text=? at 0x%lx)\n", ADDRESS(text));
}

static UNHOOKED char *map_before_guard(void)
{
	char *page = mmap((void *)0x123400000, 2L * PAGE, PROT_NONE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	REQUIRE(page != MAP_FAILED && mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
	return page;
}

SCENARIO(bad_pointers)
{
	char *end = map_before_guard() + PAGE;
	pass((const char *)16, NULL);
	pass((const char *)-1, NULL);
	pass(end, NULL);
	pass(memcpy(end - 4, "end", 4), "\"end\"");
	/* NOLINTNEXTLINE(bugprone-not-null-terminated-result): that is the point. */
	pass(memcpy(end - 4, "open", 4), "\"open\"...");
}

static UNHOOKED void *unmap_again_and_again(void *page)
{
	for (;;) {
		mprotect(page, PAGE, PROT_NONE);
		mprotect(page, PAGE, PROT_READ);
	}
	return NULL;
}

SCENARIO(vanishing_page)
{
	char *page = map_before_guard();
	pthread_t thread;
	REQUIRE(pthread_create(&thread, NULL, unmap_again_and_again, page) == 0);
	for (int i = 0; i < 20000; i++)
		take_text(page);
}

static UNHOOKED void kill_for(unsigned call)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
	const struct sock_fprog filter = {4, code};
#ifdef BY_OWN_CALL
	long result = SYS_seccomp;
	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(SECCOMP_SET_MODE_FILTER), "S"(0), "d"(&filter)
			 : "rcx", "r11", "memory");
	REQUIRE(result == 0);
#else
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
#endif
}

SCENARIO(confines_itself)
{
	char *text = strcpy(map_before_guard(), "text");
	kill_for(SYS_acct);
	pass(text, "\"text\"");
	kill_for(SYS_process_vm_readv);
	pass(text, NULL);
}

/* Arguments: "peeks" or another word, for whether the filter allows that; and a command. */
SCENARIO(confines)
{
	kill_for(strcmp(arguments[2], "peeks") == 0 ? SYS_acct : SYS_process_vm_readv);
	execv(arguments[3], arguments + 3);
	REQUIRE(0);
}

SCENARIO(passes_text)
{
	take_text(strcpy(map_before_guard(), "text"));
}

static UNHOOKED void call_series(long first)
{
	take_series(first, first * 3, ~first, first + 7);
}

static atomic_long handled;

static UNHOOKED void on_signal(int number)
{
	(void)number;
	long count = ++handled;
	for (int i = 0; i < 40; i++)
		call_series(-count);
}

/* Prints the number of calls. */
SCENARIO(interrupted)
{
	REQUIRE(signal(SIGALRM, on_signal) != SIG_ERR);
	call_series(0);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
	long calls = 1;
	for (; calls < 30000; calls++)
		call_series(calls);
	setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
	printf("%ld\n", calls + (40 * handled));
}

static UNHOOKED void *call_many(void *unused)
{
	for (long i = 0; i < 5000; i++)
		call_series(i);
	return unused;
}

SCENARIO(threads_and_children)
{
	pthread_t threads[3];
	for (int i = 0; i < 3; i++)
		REQUIRE(pthread_create(&threads[i], NULL, call_many, NULL) == 0);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	pid_t child = fork();
	call_many(NULL);
	if (child)
		printf("%d\n", wait(NULL) == child ? 25000 : 0);
}

LEAF(step)

/* Its steps fill several blocks of the trace. */
KEPT long take_time(long steps)
{
	for (long i = 0; i < steps; i++)
		step();
	if (steps > 1)
		usleep(100000);
	return 2 * steps;
}

SCENARIO(dawdles)
{
	take_time(1);
	take_time(1);
	take_time(100000);
	take_time(1);
}

static UNHOOKED bool ring_holds(const void *bytes, size_t size)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];
	while (fgets(line, sizeof(line), maps) && !strstr(line, "memfd:ringtrace"))
		continue;
	fclose(maps);
	char *dash, *page = (char *)strtoul(line, &dash, 16);
	for (const char *end = (char *)strtoul(dash + 1, NULL, 16); page < end; page += PAGE) {
		unsigned char is_there;
		if (mincore(page, PAGE, &is_there) == 0 && is_there &&
		    memmem(page, PAGE, bytes, size))
			return true;
	}
	return false;
}

SCENARIO(searches_ring)
{
	const long secret = 0x5ec2e75ec2e7, asked = 0x1234abcd5678;
	other(secret, "hush");
	take_series(asked, 0, 0, 0);
	other(secret, "hush");
	take_text("told\0tail");
	printf("asked %d, told %d; secret %d, hush %d, tail %d\n",
	       ring_holds(&asked, sizeof(asked)), ring_holds("told", 4),
	       ring_holds(&secret, sizeof(secret)), ring_holds("hush", 4), ring_holds("tai", 3));
}

/* Calls take_text() with each line of its input. */
SCENARIO(waits)
{
	puts("ready");
	for (char line[64]; fflush(stdout) == 0 && fgets(line, sizeof(line), stdin);) {
		line[strcspn(line, "\n")] = '\0';
		take_text(line);
		printf("take_text(text=\"%s\")\n", line);
	}
}
