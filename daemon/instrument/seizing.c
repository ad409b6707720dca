#include "instrument/seizing.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

/* Leaves stops to whoever waits for them. */
static void reap_dead(int signal)
{
	(void)signal;
	int saved = errno;
	siginfo_t event = {0};
	while (waitid(P_ALL, 0, &event, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
	       event.si_pid && event.si_code != CLD_TRAPPED && event.si_code != CLD_STOPPED) {
		waitpid(event.si_pid, NULL, WNOHANG | __WALL);
		event.si_pid = 0;
	}
	errno = saved;
}

/*
 * Seizing waits for an exec that is under way, and that waits until we have reaped the threads
 * that it has killed. So a handler reaps them, and the kernel then starts the seizing again.
 */
bool rt_seize_another(pid_t thread)
{
	struct sigaction before;
	sigset_t child, blocked;
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap_dead, .sa_flags = SA_RESTART},
		  &before);
	pthread_sigmask(SIG_UNBLOCK, &child, &blocked);
	/* One that died since the last call has sent its signal already. */
	reap_dead(SIGCHLD);
	bool is_seized = ptrace(PTRACE_SEIZE, thread, 0, 0) == 0;
	pthread_sigmask(SIG_SETMASK, &blocked, NULL);
	sigaction(SIGCHLD, &before, NULL);
	return is_seized;
}
