/* A command in a real pseudo-terminal, whose output an emulator turns into a screen. */
#pragma once

#include <stdbool.h>

#include "support/text.h"

struct rt_terminal;

struct rt_terminal *rt_terminal_start(const char *const *argv, int lines, int columns);
void rt_terminal_type(const struct rt_terminal *terminal, const char *keys);
void rt_terminal_resize(struct rt_terminal *terminal, int lines, int columns);

/*
 * Waits until the screen matches the extended regular expression, and gives it. Each line ends in a
 * newline, with no spaces before that.
 */
const char *rt_terminal_await(struct rt_terminal *terminal, const char *pattern);

struct rt_terminal_end {
	int status;
	const char *screen;
	/* Echo, line editing, the cursor and the screen are as they were, and it has no title. */
	bool is_restored;
};

/* Waits for the command, and frees the terminal. */
struct rt_terminal_end rt_terminal_finish(struct rt_terminal *terminal);
