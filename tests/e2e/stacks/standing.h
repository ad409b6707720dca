/* Asks for the stacks of a program that stands still: standing.c or Standing.cs. */
#pragma once

#include "e2e/harness/recording.h"

struct rt_standing {
	struct rt_test_process *process;
	pid_t pid;
	/* What it printed before "ready", with a newline before and after each line. */
	const char *said;
};

/* Waits until the process is ready. */
struct rt_standing rt_await_ready(struct rt_test_process *process);

/* Waits until the threads called `name`, or all if that is NULL, are blocked. */
void rt_await_stillness(pid_t pid, const char *name);

/* `options` may be NULL. */
struct rt_test_result rt_run_stacks(pid_t pid, const char *const *options);

/* The JSON. It must succeed, and have nothing to say on stderr. */
json_object *rt_stacks_of(pid_t pid);

/* Such as "standing.c:12"; or "IL_7", or "?". */
const char *rt_place_of(json_object *frame);
