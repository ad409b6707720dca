/* Finding the files that are installed with ringtrace, such as its agents. */
#pragma once

#include <limits.h>

#include "base/error.h"

/* Relative to this executable: as installed under any prefix, or else at `build_folder`. */
RT_MUST_CHECK struct rt_error *rt_find_installed(const char *build_folder, const char *name,
						 char found[static PATH_MAX]);
