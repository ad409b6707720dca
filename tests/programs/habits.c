/* What programs do to their own process, which an agent inside it must bear. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "scenario.h"

static long set_errno_calls;

LEAF(before)
LEAF(after)

CALLED void *in_thread(void *unused)
{
	WORK();
	return unused;
}

SCENARIO(closes_descriptors)
{
	before();
	closefrom(0);
	run_thread(in_thread);
	if (fork())
		wait(NULL);
	else
		after();
}

SCENARIO(changes_directory)
{
	REQUIRE(chdir("/") == 0);
	if (fork())
		wait(NULL);
	else
		after();
}

/* Prints the descriptors, threads and signal state that it has. */
SCENARIO(looks_at_itself)
{
	before();
	for (int fd = 0; fd < 2048; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			printf("descriptor %d\n", fd);
	char line[256];
	FILE *status = fopen("/proc/self/status", "r");
	while (fgets(line, sizeof(line), status))
		if (strstr(line, "Threads:") || strstr(line, "SigBlk:") ||
		    strstr(line, "SigIgn:") || strstr(line, "SigCgt:"))
			fputs(line, stdout);
	fclose(status);
}

CALLED void set_errno(int expected, int next)
{
	COUNT(set_errno);
	REQUIRE(*(volatile int *)&errno == expected);
	*(volatile int *)&errno = next;
}

/* Without hooks, so that a thread's very first hook is checked too. */
UNHOOKED static void *pass_errno(void *unused)
{
	errno = 1000;
	for (int i = 1000; i < 21000; i++)
		set_errno(i, i + 1);
	return unused;
}

SCENARIO(keeps_errno)
{
	run_thread(pass_errno);
	PRINT_COUNT(set_errno);
}

SCENARIO(copies_input)
{
	char line[64];
	while (fgets(line, sizeof(line), stdin))
		printf("out: %s", line);
	fputs("said on stderr\n", stderr);
	exit((int)number_argument(0));
}

SCENARIO(awaits_signal)
{
	sigset_t awaited;
	sigemptyset(&awaited);
	sigaddset(&awaited, (int)number_argument(0));
	sigprocmask(SIG_BLOCK, &awaited, NULL);
	puts("waiting");
	printf("got %d\n", sigwaitinfo(&awaited, NULL));
	after();
}
