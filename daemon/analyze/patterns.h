/* Matches the patterns that a user typed against the names of a trace's functions. */
#pragma once

#include <stdint.h>

#include "trace/trace.h"

/*
 * Sets the bits of `mark` in `marks[function]` for each match. A pattern is a glob, unless it is
 * some function's exact name. One that matches nothing is an error, which lists the near names.
 * With `marks` NULL it only checks that.
 */
RT_MUST_CHECK struct rt_error *rt_mark_functions(const struct rt_trace *trace, const char *pattern,
						 uint8_t mark, uint8_t *marks);

/* The same for a filter, by which `f` also means "f [tail call or caller]". */
RT_MUST_CHECK struct rt_error *rt_mark_with_tail_rows(const struct rt_trace *trace,
						      const char *pattern, uint8_t mark,
						      uint8_t *marks);
