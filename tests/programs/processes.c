/* Every way to start another process or program. */
#include <linux/sched.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/pidfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "scenario.h"

static long leaf_calls;

LEAF(before)
LEAF(after)
LEAF(in_child)

UNHOOKED static void reap(pid_t child)
{
	int status;
	REQUIRE(waitpid(child, &status, 0) == child);
	printf("child: %d\n", status);
}

/* The command line that runs `second_program`. */
#define SECOND_PROGRAM ((char *[]){arguments[0], "second_program", NULL})

SCENARIO(second_program)
{
	puts(*environ ? "an environment" : "no environment");
	in_child();
}

CALLED pid_t split(void)
{
	return strcmp(arguments[2], "clone") ? fork()
					     : (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

SCENARIO(forks)
{
	before();
	pid_t child = split();
	if (!child) {
		in_child();
		return;
	}
	reap(child);
	after();
}

CALLED void leaf(void)
{
	leaf_calls++;
}

/* Parent and children write at the same time, each a different number of calls. */
SCENARIO(busy_family)
{
	int rank = 0;
	for (int i = 1; i <= 3 && !rank; i++)
		if (!split())
			rank = i;
	for (int i = 0; i < 20000 + rank; i++)
		leaf();
	while (wait(NULL) > 0)
		;
}

SCENARIO(vforks)
{
	char **command = SECOND_PROGRAM;
	before();
	pid_t child = vfork();
	if (!child) {
		leaf();
		execv(command[0], command);
		_exit(99);
	}
	reap(child);
	after();
}

SCENARIO(spawns)
{
	pid_t child;
	REQUIRE(posix_spawn(&child, arguments[0], NULL, NULL, SECOND_PROGRAM, environ) == 0);
	reap(child);
	after();
}

CALLED void replace(const char *path, char **environment)
{
	execve(path, SECOND_PROGRAM, environment);
	perror("execve");
}

SCENARIO(execs)
{
	before();
	replace(arguments[0], environ);
}

SCENARIO(fails_to_exec)
{
	replace("", environ);
	after();
}

SCENARIO(execs_without_environment)
{
	before();
	replace(arguments[0], (char *[]){NULL});
}

/* Returns in a child once its parent is dead. The parent exits with `status`. */
UNHOOKED static void outlive_parent(int status)
{
	struct pollfd parent = {pidfd_open(getpid(), 0), POLLIN, 0};
	if (fork())
		_exit(status);
	REQUIRE(poll(&parent, 1, -1) == 1);
}

SCENARIO(orphan)
{
	before();
	outlive_parent(5);
	meet_test("orphaned");
	in_child();
}

SCENARIO(double_fork)
{
	pid_t child = fork();
	if (child) {
		waitpid(child, NULL, 0);
		return;
	}
	before();
	setsid();
	outlive_parent(0);
	in_child();
}

/* Needs a PID namespace of its own. */
SCENARIO(reuses_pid)
{
	pid_t wanted = 1000;
	struct clone_args request = {
		.exit_signal = SIGCHLD, .set_tid = (unsigned long)&wanted, .set_tid_size = 1};
	for (int i = 0; i < 2; i++) {
		long child = syscall(SYS_clone3, &request, sizeof(request));
		if (!child) {
			(i ? after : before)();
			return;
		}
		REQUIRE(child == wanted);
		reap(wanted);
	}
}
