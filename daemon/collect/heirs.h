/* Finding the descendants of a command that has ended, whether or not they have greeted us yet. */
#pragma once

#include <stddef.h>

/* Counts the processes that began with `variable`, "NAME=value", in their environment. */
size_t rt_count_heirs(const char *variable);
