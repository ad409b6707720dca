/*
 * Runs other programs. See text.h for ownership. A command gets a process group of its own, which
 * is killed if the test ends first, or if the command keeps the test waiting for two minutes.
 */
#pragma once

#include <sys/types.h>

#include "support/text.h"

/* The words before a command that run it as the user, and the group, with this number. */
#define RT_AS(user) "setpriv", "--reuid", user, "--regid", user, "--clear-groups"

struct rt_test_result {
	/* As a shell gives it: the exit status, or 128 plus the signal. */
	int status;
	/* The signal that ended the command, or 0. */
	int signal;
	const char *out, *err;
	size_t out_size;
};

/* Runs `argv`, looked up in PATH, with an empty stdin. */
struct rt_test_result rt_test_run(const char *const *argv);

/* The same, but the command must succeed. Returns its stdout. */
const char *rt_test_output(const char *const *argv);

/* Runs a line of /bin/sh. The caller does the quoting. */
struct rt_test_result rt_test_shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A command in the background, with pipes for its stdin, stdout and stderr. */
struct rt_test_process;

struct rt_test_process *rt_test_start(const char *const *argv);
pid_t rt_test_pid(const struct rt_test_process *process);
/* Sends SIGSTOP, and waits until it has taken effect. */
void rt_test_suspend(const struct rt_test_process *process);
void rt_test_send(struct rt_test_process *process, const char *text);

/* Waits for the next line of stdout, and returns it without its newline. */
const char *rt_test_read_line(struct rt_test_process *process);

/*
 * Closes stdin, then waits for the command and for all that share its stdout or stderr. The result
 * leaves out the lines that were already read.
 */
struct rt_test_result rt_test_finish(struct rt_test_process *process);
