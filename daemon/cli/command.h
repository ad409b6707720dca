/* A command is a file that defines one rt_command, and a line in RT_COMMANDS. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "cli/options.h"
#include "cli/terminal.h"

/* In the order of `ringtrace --help`. X(name) stands for `rt_<name>_command`. */
/* clang-format off */
#define RT_COMMANDS(X) \
	X(record) X(attach) X(dump) X(stop) X(top) X(ps) X(stacks) X(cflags) X(env) \
	X(report) X(tree) X(replay) X(slow) X(diff) X(jit) X(info) X(export) X(view) \
	X(ls) X(fetch) X(rm) X(status) X(enrol)
/* clang-format on */

enum {
	RT_EXIT_FAILURE = 1,
	RT_EXIT_USAGE = 2,
};

struct rt_invocation {
	/* The command's own struct, filled from its options. */
	void *settings;
	/* Ends with NULL. */
	char **operands;
	size_t operand_count;
	/* A command may set the exit status. Left at 0, an error gives `failure_status`. */
	int status;
	struct rt_screen screen;
};

struct rt_command {
	const char *name;
	/* One line, for the list of commands. */
	const char *summary;
	/* What follows "[OPTIONS]" in the usage line. */
	const char *operands;
	/* Whole lines, each with its newline. */
	const char *description, *examples;
	/* Ends with a zeroed entry. */
	const struct rt_option_group *groups;
	size_t settings_size;
	size_t min_operands, max_operands;
	/* The first operand ends the options, so that those after it belong to another program. */
	bool stop_at_operand;
	/* On a terminal, its output goes through the pager. */
	bool is_paged;
	/* It may run a collector, whose settings for malloc would make a reader larger. */
	bool collects;
	/* If set, it replaces both RT_EXIT_FAILURE and RT_EXIT_USAGE. */
	int failure_status;
	/* Signals are as the process inherited them. The caller prints the error. */
	struct rt_error *(*run)(struct rt_invocation *invocation);
};

#define RT_DECLARE_COMMAND(name) extern const struct rt_command rt_##name##_command;
RT_COMMANDS(RT_DECLARE_COMMAND)
