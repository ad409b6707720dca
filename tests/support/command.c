#include "support/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	PATIENCE_MS = 120 * 1000
};
enum {
	OUT,
	ERR,
	EXIT,
	WATCHED
};

struct capture {
	FILE *stream;
	char *text;
	size_t size;
};

struct rt_test_process {
	struct rt_test_process *next;
	const char *name;
	pid_t pid, starter;
	int input;
	/* A descriptor is -1 once it has nothing more to tell. */
	struct pollfd watched[WATCHED];
	struct capture captured[EXIT];
	size_t consumed;
};

static struct rt_test_process *started;

static void kill_unfinished(void)
{
	for (struct rt_test_process *process = started; process; process = process->next)
		if (process->pid && process->starter == getpid())
			kill(-process->pid, SIGKILL);
}

static pid_t spawn(const char *const *argv, const int standard[3])
{
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd < 3; fd++)
		posix_spawn_file_actions_adddup2(&actions, standard[fd], fd);
	posix_spawn_file_actions_addclosefrom_np(&actions, 3);

	sigset_t all, none;
	sigfillset(&all);
	sigemptyset(&none);
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETSIGMASK);

	pid_t pid;
	int error = posix_spawnp(&pid, argv[0], &actions, &attributes, (char **)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	cr_assert(!error, "cannot run %s: %s", argv[0], strerror(error));
	return pid;
}

struct rt_test_process *rt_test_start(const char *const *argv)
{
	int in[2] = {0}, out[2] = {0}, err[2] = {0};
	cr_assert(!pipe2(in, O_CLOEXEC) && !pipe2(out, O_CLOEXEC) && !pipe2(err, O_CLOEXEC));
	pid_t pid = spawn(argv, (int[]){in[0], out[1], err[1]});
	close(in[0]);
	close(out[1]);
	close(err[1]);

	struct rt_test_process *process = rt_test_keep(malloc(sizeof(*process)));
	*process = (struct rt_test_process){
		.next = started,
		.name = rt_test_format("%s", argv[0]),
		.pid = pid,
		.starter = getpid(),
		.input = in[1],
		.watched = {{out[0], POLLIN, 0},
			    {err[0], POLLIN, 0},
			    {pidfd_open(pid, 0), POLLIN, 0}},
	};
	for (struct capture *capture = process->captured; capture < process->captured + EXIT;
	     capture++) {
		capture->stream = open_memstream(&capture->text, &capture->size);
		fflush(capture->stream);
	}
	if (!started)
		atexit(kill_unfinished);
	started = process;
	return process;
}

pid_t rt_test_pid(const struct rt_test_process *process)
{
	return process->pid;
}

void rt_test_suspend(const struct rt_test_process *process)
{
	siginfo_t stopped;
	cr_assert(kill(process->pid, SIGSTOP) == 0);
	cr_assert(waitid(P_PID, process->pid, &stopped, WSTOPPED) == 0);
}

void rt_test_send(struct rt_test_process *process, const char *text)
{
	cr_assert(dprintf(process->input, "%s", text) >= 0, "cannot write to %s", process->name);
}

static void await_news(struct rt_test_process *process)
{
	int ready = (int)TEMP_FAILURE_RETRY(poll(process->watched, WATCHED, PATIENCE_MS));
	if (ready <= 0)
		cr_assert_fail("%s hangs, after saying:\n%s", process->name,
			       process->captured[ERR].text);
	for (int i = 0; i < WATCHED; i++) {
		struct pollfd *watched = &process->watched[i];
		if (!watched->revents)
			continue;
		char chunk[65536];
		ssize_t size = i == EXIT ? 0 : read(watched->fd, chunk, sizeof(chunk));
		if (size > 0) {
			fwrite(chunk, 1, size, process->captured[i].stream);
			fflush(process->captured[i].stream);
		} else {
			close(watched->fd);
			watched->fd = -1;
		}
	}
}

const char *rt_test_read_line(struct rt_test_process *process)
{
	for (;;) {
		const char *line = process->captured[OUT].text + process->consumed;
		const char *end = strchr(line, '\n');
		if (end) {
			process->consumed += end - line + 1;
			return rt_test_format("%.*s", (int)(end - line), line);
		}
		if (process->watched[OUT].fd < 0)
			cr_assert_fail("%s wrote no further line:\n%s", process->name,
				       rt_test_finish(process).err);
		await_news(process);
	}
}

struct rt_test_result rt_test_finish(struct rt_test_process *process)
{
	close(process->input);
	for (int i = 0; i < WATCHED; i++)
		while (process->watched[i].fd >= 0)
			await_news(process);
	int status = 0;
	cr_assert(waitpid(process->pid, &status, 0) == process->pid);
	process->pid = 0;
	for (int i = 0; i < EXIT; i++)
		fclose(process->captured[i].stream);
	return (struct rt_test_result){
		.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
		.signal = WIFEXITED(status) ? 0 : WTERMSIG(status),
		.out = process->captured[OUT].text + process->consumed,
		.out_size = process->captured[OUT].size - process->consumed,
		.err = process->captured[ERR].text,
	};
}

struct rt_test_result rt_test_run(const char *const *argv)
{
	return rt_test_finish(rt_test_start(argv));
}

const char *rt_test_output(const char *const *argv)
{
	struct rt_test_result result = rt_test_run(argv);
	cr_assert(result.status == 0, "%s ended with status %d:\n%.4000s%s", argv[0], result.status,
		  result.out, result.err);
	return result.out;
}

struct rt_test_result rt_test_shell(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *line = rt_test_vformat(format, arguments);
	va_end(arguments);
	return rt_test_run(RT_ARGV("/bin/sh", "-c", line));
}
