/* Making the directory of a new trace, and the files in it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Gives a descriptor that the caller owns. With `replace`, a trace at `path` is emptied. */
RT_MUST_CHECK struct rt_error *rt_trace_directory_create(const char *path, bool replace, int *out);

/* Removes the directory, unless it holds anything but a trace. */
RT_MUST_CHECK struct rt_error *rt_trace_directory_remove(const char *path);

/* These give a descriptor or a negative errno value. */
int rt_trace_create_recording_file(int directory);
int rt_trace_create_segment_file(int directory, uint64_t process_id, uint32_t segment);

/* One that stays is superseded, and costs only room. */
void rt_trace_remove_segment_file(int directory, uint64_t process_id, uint32_t segment);
