/* Writes a file that appears whole or not at all. */
#pragma once

#include <stdio.h>

#include "base/error.h"

typedef struct rt_error *rt_file_filler(FILE *out, void *context);

/* On failure, what was at `path` is untouched. A device or a pipe is written in place. */
RT_MUST_CHECK struct rt_error *rt_write_whole_file(const char *path, rt_file_filler *fill,
						   void *context);
