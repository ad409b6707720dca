/* Programs without hooks, and their code as it is in memory. */
#pragma once

#include "e2e/attach/attaching.h"

/* With gcc -O2. `flags` may be NULL. */
const char *rt_hookless(const char *source, const char *const *flags);

/* A library made of plugin.c, whose inner function and file are called `name`. */
const char *rt_hookless_plugin(const char *name);

/* How many bytes of the process's code differ from the files that it is mapped from. */
size_t rt_changed_code_bytes(pid_t pid);

/* Each function's name and calls, in order of name. `except` are names, and may be NULL. */
const char *rt_all_counts(const char *trace, const char *const *except);
