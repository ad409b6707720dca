/* Reads a file that people edit, whatever its line ends, and with or without a BOM. */
#pragma once

#include "base/error.h"

/* `line` is trimmed, has no comment and is not empty. It may be changed. */
typedef struct rt_error *rt_line_handler(void *context, char *line, unsigned number);

/* A comment runs from a '#' that starts a word. An error gets "PATH:LINE" before it. */
RT_MUST_CHECK struct rt_error *rt_read_typed_lines(const char *path, rt_line_handler *handle,
						   void *context);
