#include "collect/launch/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/file_limit.h"
#include "base/kernel_file.h"
#include "collect/launch/preload.h"
#include "proto/clock.h"

static const int passed_on[] = {SIGHUP,	 SIGINT,  SIGQUIT, SIGTERM,
				SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};

/* Or a file of the trace could become our stderr. The command still finds them closed. */
static void fill_standard_descriptors(void)
{
	int fd;
	do {
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	} while (fd >= 0 && fd <= STDERR_FILENO);
	rt_close_fd(&fd);
}

struct rt_error *rt_launch_prepare(struct rt_launch *launch)
{
	*launch = (struct rt_launch){0};
	fill_standard_descriptors();
	launch->open_files = rt_raise_file_limit();
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &launch->child_action);

	sigset_t signals;
	sigemptyset(&signals);
	for (size_t i = 0; i < RT_COUNT(passed_on); i++)
		sigaddset(&signals, passed_on[i]);
	sigaddset(&signals, SIGCHLD);
	launch->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	if (launch->signal_fd < 0)
		return rt_error_system(errno, "cannot watch for signals");
	/* These become errors of the write that caused them. */
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &signals, &launch->signal_mask);
	return rt_witness_start(&launch->witness);
}

static __attribute__((noreturn)) void become(const struct rt_launch *launch, char *const *command,
					     const struct rt_environment *environment,
					     int report_fd)
{
	RT_VECTOR_EACH (variable, &environment->variables)
		putenv(*variable);
	setrlimit(RLIMIT_NOFILE, &launch->open_files);
	sigaction(SIGCHLD, &launch->child_action, NULL);
	sigprocmask(SIG_SETMASK, &launch->signal_mask, NULL);
	/* Under Yama only we could, as its parent. This extends that to our descendants. */
	if (launch->admits_guardian)
		prctl(PR_SET_PTRACER, (long)getppid());
	execvp(command[0], command);
	int code = errno;
	_exit(write(report_fd, &code, sizeof(code)) > 0 ? 127 : 126);
}

/* Or whoever waits for the command to close one would wait for us. Ours are all close-on-exec. */
static void let_go_of_inherited(void)
{
	RT_CLEANUP(rt_close_fd) int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	RT_CLEANUP(closedir_at) DIR *descriptors = opendir("/proc/self/fd");
	for (const struct dirent *entry; descriptors && (entry = readdir(descriptors));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);
		if (fd != STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
			dup3(nothing, fd, O_CLOEXEC);
	}
}

static struct rt_error *explain_exec_error(const struct rt_launch *launch, const char *program)
{
	if (launch->exec_error == ENOENT)
		return rt_error_new("cannot run '%s': command not found; check the name and PATH, "
				    "and put ./ before a program in this directory",
				    program);
	return rt_error_advise(rt_error_system(launch->exec_error, "cannot run '%s'", program),
			       "check that it is an executable file (chmod +x)");
}

static int execution_error(const char *path)
{
	struct stat file;
	if (access(path, X_OK) < 0 || stat(path, &file) < 0)
		return errno;
	return S_ISREG(file.st_mode) ? 0 : EACCES;
}

int rt_launch_find(const char *program, char path[static PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s", program);
	bool searches = !strchr(program, '/');
	int code = searches ? ENOENT : execution_error(program);
	for (const char *rest = getenv("PATH") ?: "/bin:/usr/bin"; searches && code; rest++) {
		int length = (int)strcspn(rest, ":");
		snprintf(path, PATH_MAX, "%.*s%s%s", length, rest, length ? "/" : "", program);
		code = execution_error(path) ? code : 0;
		rest += length;
		searches = *rest;
	}
	return code;
}

struct rt_error *rt_launch_check(struct rt_launch *launch, const char *program)
{
	char path[PATH_MAX];
	launch->exec_error = rt_launch_find(program, path);
	return launch->exec_error ? explain_exec_error(launch, program) : NULL;
}

struct rt_error *rt_launch_start(struct rt_launch *launch, char *const *command,
				 const struct rt_environment *environment)
{
	static const struct rt_environment nothing;
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return rt_error_system(errno, "cannot start '%s'", command[0]);
	RT_CLEANUP(rt_close_fd) int report = ends[0];
	char path[PATH_MAX];
	if (!rt_launch_find(command[0], path) && rt_preload_would_harm(path))
		environment = &nothing;
	launch->started_ns = rt_clock_ns(CLOCK_MONOTONIC);
	launch->pid = fork();
	if (launch->pid == 0)
		become(launch, command, environment, ends[1]);
	int code = errno;
	close(ends[1]);
	if (launch->pid < 0)
		return rt_error_system(code, "cannot start '%s'", command[0]);

	let_go_of_inherited();
	if (TEMP_FAILURE_RETRY(read(report, &launch->exec_error, sizeof(int))) <= 0)
		return NULL;
	waitpid(launch->pid, NULL, 0);
	return explain_exec_error(launch, command[0]);
}

/* The only account of late wakeups that needs no privilege. */
static uint64_t mean_queued_ns(pid_t pid)
{
	char text[96], *rest;
	rt_read_kernel_file(text, sizeof(text), "/proc/%d/schedstat", pid);
	const char *after_running = strchr(text, ' ');
	if (!after_running)
		return 0;
	uint64_t queued_ns = strtoull(after_running, &rest, 10), turns = strtoull(rest, NULL, 10);
	return turns ? queued_ns / turns : 0;
}

static void reap(struct rt_launch *launch)
{
	siginfo_t ended = {0};
	if (waitid(P_PID, launch->pid, &ended, WEXITED | WNOHANG | WNOWAIT) < 0 || !ended.si_pid)
		return;
	launch->end.mean_queued_ns = mean_queued_ns(launch->pid);
	launch->has_exited = waitpid(launch->pid, &launch->end.wait_status, 0) > 0;
}

void rt_launch_dispatch(struct rt_launch *launch)
{
	struct signalfd_siginfo signal;
	while (read(launch->signal_fd, &signal, sizeof(signal)) == sizeof(signal)) {
		int number = (int)signal.ssi_signo;
		if (launch->has_exited)
			launch->interrupted |= number == SIGINT || number == SIGTERM ||
					       number == SIGHUP || number == SIGQUIT;
		else if (number == SIGCHLD)
			reap(launch);
		else if (!rt_witness_got(&launch->witness, number) ||
			 getpgid(launch->pid) != getpgrp())
			kill(launch->pid, number);
	}
}
