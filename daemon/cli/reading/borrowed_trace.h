/* A private copy of a stored trace, for a reading command, which has no rights on the store. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* A zeroed one holds nothing. */
struct rt_borrowed_trace {
	char *path;
	/* A process that removes the copy once the pipe closes, however this one ends. */
	pid_t janitor;
	int pipe;
};

/* The copy is in TMPDIR, or else in /var/tmp. Call it before any thread is started. */
RT_MUST_CHECK struct rt_error *rt_borrow_trace(const char *host, const char *id,
					       struct rt_borrowed_trace *out);
void rt_return_trace(struct rt_borrowed_trace *borrowed);
