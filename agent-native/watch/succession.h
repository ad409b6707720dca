/* Keeps the agent out of a program that it would break. It is safe in a child of vfork. */
#pragma once

#include <alloca.h>
#include <spawn.h>
#include <stdbool.h>
#include <stddef.h>

/* A program that is about to be run, as execveat() takes it; or by a search of PATH. */
struct rt_successor {
	/* NULL but for a spawn. */
	const posix_spawn_file_actions_t *actions;
	int directory;
	const char *path;
	bool is_sought;
	char *const *environment;
};

/* Tells the user if the program will not find the collector. */
void rt_successor_check_variables(char *const *environment);

/* The size of the environment that it needs in place of its own; or 0. */
size_t rt_successor_needs(const struct rt_successor *successor);

/* Makes that in `room`: the same, with the agent left out of LD_PRELOAD. */
char *const *rt_successor_environment(const struct rt_successor *successor, void *room);

/*
 * Before the C library starts the shell with `environ`: takes the agent out of that, for good, if
 * the shell cannot have it. Not for a child of vfork.
 */
void rt_successor_prepare_for_shell(void);

/* The environment to give it, which lasts until the calling function returns. */
#define RT_SAFE_ENVIRONMENT(...)                                              \
	({                                                                    \
		const struct rt_successor successor = {__VA_ARGS__};          \
		const size_t needed = rt_successor_needs(&successor);         \
		needed ? rt_successor_environment(&successor, alloca(needed)) \
		       : successor.environment;                               \
	})
