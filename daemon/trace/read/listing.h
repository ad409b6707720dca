/* Finds traces and their files on disk. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"

/* It owns its strings. */
typedef RT_VECTOR(char *) rt_paths;

void rt_paths_free(rt_paths *paths);

/* A directory's trace files, each process's together and in order; or else `path` itself. */
RT_MUST_CHECK struct rt_error *rt_list_trace_files(const char *path, rt_paths *files);

/*
 * A running recording deletes a summary's segment once it has written the next. If this file has
 * gone so, its successor takes its place, unless that is listed already: then it is not needed.
 */
RT_MUST_CHECK struct rt_error *rt_refresh_trace_file(rt_paths *files, size_t index,
						     bool *is_needed);

/* The trace in the current directory that was written last. The caller frees *path. */
RT_MUST_CHECK struct rt_error *rt_find_newest_trace(char **path);
