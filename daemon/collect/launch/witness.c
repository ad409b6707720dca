#include "collect/launch/witness.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

static __attribute__((noreturn)) void answer_questions(int fd)
{
	/* Not "ringtrace", or a signal that is sent by name would look like one to the group. */
	prctl(PR_SET_NAME, "signal-witness");
	dup2(fd, STDIN_FILENO);
	close_range(STDIN_FILENO + 1, ~0U, 0);
	for (int signal; read(STDIN_FILENO, &signal, sizeof(signal)) == sizeof(signal);) {
		sigset_t only;
		sigemptyset(&only);
		sigaddset(&only, signal);
		bool got = sigtimedwait(&only, NULL, &(struct timespec){0}) == signal;
		send(STDIN_FILENO, &got, sizeof(got), MSG_NOSIGNAL);
	}
	_exit(0);
}

struct rt_error *rt_witness_start(struct rt_witness *witness)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return rt_error_system(errno, "cannot watch for signals");
	pid_t pid = fork();
	if (pid == 0)
		answer_questions(ends[1]);
	int code = errno;
	close(ends[1]);
	witness->fd = ends[0];
	/* In case someone has stopped it alone. */
	setsockopt(witness->fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1},
		   sizeof(struct timeval));
	return pid < 0 ? rt_error_system(code, "cannot watch for signals") : NULL;
}

/* The kernel signals the youngest of a group first, so the witness has it before we do. */
bool rt_witness_got(const struct rt_witness *witness, int signal)
{
	bool got = false;
	return send(witness->fd, &signal, sizeof(signal), MSG_NOSIGNAL) > 0 &&
	       read(witness->fd, &got, sizeof(got)) > 0 && got;
}
