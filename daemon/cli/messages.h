/* ringtrace's own words, on stderr. Each is one line and one write, and is safe for a terminal. */
#pragma once

#include "base/error.h"

/* Prints "ringtrace: ", the subject unless it is NULL, and the text. The format has no newline. */
RT_PRINTF(2) void rt_print_note_on(const char *subject, const char *format, ...);
RT_PRINTF(1) void rt_print_note(const char *format, ...);

/* Consumes `err`. */
void rt_print_error(struct rt_error *err);
