/* Finds traces and their files on disk. */
#pragma once

#include "base/vector.h"

/* It owns its strings. */
typedef RT_VECTOR(char *) rt_paths;

void rt_paths_free(rt_paths *paths);

/* A directory's trace files, each process's together and in order; or else `path` itself. */
RT_MUST_CHECK struct rt_error *rt_list_trace_files(const char *path, rt_paths *files);

/* The trace in the current directory that was written last. The caller frees *path. */
RT_MUST_CHECK struct rt_error *rt_find_newest_trace(char **path);
