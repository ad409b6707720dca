/* How a function is named in text. */
#pragma once

#include <stdio.h>

#include "trace/trace.h"

/* The name, and what tells it from its namesakes. */
void rt_write_function(FILE *out, const struct rt_trace *trace, uint32_t function);

/* The same; but in a name that would fill a line, long template arguments become "<...>". */
void rt_write_short_function(FILE *out, const struct rt_trace *trace, uint32_t function);
