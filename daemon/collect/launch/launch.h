/* Runs a command as if we were not there: its descriptors, signals and limits are those we got. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "collect/launch/environment.h"
#include "collect/launch/witness.h"
#include "trace/write/recording_writer.h"

struct rt_launch {
	pid_t pid;
	/* By CLOCK_MONOTONIC. */
	uint64_t started_ns;
	/* Readable when rt_launch_dispatch() has work to do. */
	int signal_fd;
	bool has_exited;
	struct rt_command_end end;
	/* The user has asked us to end, since the command did. */
	bool interrupted;
	/* The errno value, if the command could not be executed. */
	int exec_error;

	struct rt_witness witness;
	/* Set it before the start, for a child of ours to be able to trace the command. */
	bool admits_guardian;

	/* As inherited. */
	sigset_t signal_mask;
	struct sigaction child_action;
	struct rlimit open_files;
};

/* Takes over this process's signals, and raises its limit on files. Call before any thread starts.
 */
RT_MUST_CHECK struct rt_error *rt_launch_prepare(struct rt_launch *launch);

/* The file that would be run. Gives 0, or an errno value. */
int rt_launch_find(const char *program, char path[static PATH_MAX]);

/* The error of a command that plainly cannot start, for a caller that has something to lose. */
RT_MUST_CHECK struct rt_error *rt_launch_check(struct rt_launch *launch, const char *program);

/* From then on this process has no stdin or stdout, nor any other inherited descriptor but stderr.
 */
RT_MUST_CHECK struct rt_error *rt_launch_start(struct rt_launch *launch, char *const *command,
					       const struct rt_environment *environment);

/* Passes on the signals that were meant for the command, and notes its end. Does not wait. */
void rt_launch_dispatch(struct rt_launch *launch);
