/* Finding the descendants of a command that has ended, whether or not they have greeted us yet. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Counts the processes that began with `variable`, "NAME=value", in their environment. */
size_t rt_count_heirs(const char *variable);

/*
 * False if no process that was started after `pid` is left, which is far quicker to learn. Only for
 * one that began so recently that the ids cannot have gone all the way round since.
 */
bool rt_may_have_heirs(pid_t pid);
