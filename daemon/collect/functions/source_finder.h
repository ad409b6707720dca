/*
 * Finds the files and lines of a process's native functions. Debug information can take seconds to
 * read, in which a ring would fill, so this has a thread of its own.
 */
#pragma once

#include "collect/functions/site_table.h"

/* Zeroed to begin with. For one thread at a time. */
struct rt_source_finder {
	struct rt_site_table *sites;
	/* How many functions it has been through. */
	size_t done;
	pthread_t thread;
	bool has_thread;
	_Atomic bool is_busy;
	struct rt_error *failure;
};

/* Starts on the functions that are new, unless it is still busy. */
RT_MUST_CHECK struct rt_error *rt_source_finder_start(struct rt_source_finder *finder,
						      struct rt_site_table *sites);
RT_MUST_CHECK struct rt_error *rt_source_finder_wait(struct rt_source_finder *finder);

/* Waits, and does the rest on this thread. */
RT_MUST_CHECK struct rt_error *rt_source_finder_finish(struct rt_source_finder *finder,
						       struct rt_site_table *sites);
