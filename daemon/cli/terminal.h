/* What is only for a person at a terminal: a pager, colour and progress. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analyze/progress.h"
#include "base/error.h"

/* How stdout looked before a pager took its place. */
struct rt_screen {
	bool is_terminal, has_colour;
	/* How many lines an answer may take, and still be said to fit. */
	unsigned lines;
};

struct rt_screen rt_screen_of_stdout(void);

/*
 * Starts the pager, and forks. In the child stdout is the pager's input, and *status is -1. The
 * parent returns once both have ended, with the child's exit status. With PAGER empty, it only
 * gives -1.
 */
RT_MUST_CHECK struct rt_error *rt_page(int *status);

enum rt_tone {
	RT_TONE_PLAIN,
	RT_TONE_STRONG,
	RT_TONE_BAD,
	RT_TONE_GOOD,
};

/* For what is printed from here on. */
void rt_set_tone(const struct rt_screen *screen, enum rt_tone tone);

/* A line on stderr, which appears once the work has taken half a second. */
struct rt_progress_line {
	struct rt_progress progress;
	uint64_t due_ns;
	bool is_shown, is_beside_answer;
};

/* NULL unless stderr is a terminal. */
struct rt_progress *rt_progress_line_begin(struct rt_progress_line *line,
					   const struct rt_screen *screen);
void rt_progress_line_end(struct rt_progress_line *line);
