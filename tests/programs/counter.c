/* A service that keeps calling and forking until SIGTERM, and then prints its own counts. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	CALLS_PER_ROUND = 2000,
	PAUSE_US = 250000
};

static volatile sig_atomic_t must_stop;
static volatile long calls;

static void on_term(int number)
{
	must_stop = number;
}

static __attribute__((noinline)) void in_parent(void)
{
	calls++;
}

static __attribute__((noinline)) void in_child(void)
{
	calls++;
}

int main(void)
{
	signal(SIGTERM, on_term);
	long children = 0;
	for (; !must_stop; children++) {
		for (int i = 0; i < CALLS_PER_ROUND; i++)
			in_parent();
		pid_t child = fork();
		if (child == 0) {
			in_child();
			_exit(0);
		}
		if (child < 0 || waitpid(child, NULL, 0) < 0)
			return 1;
		usleep(PAUSE_US);
	}
	printf("in_child %ld\nin_parent %ld\n", children, calls);
	return 0;
}
