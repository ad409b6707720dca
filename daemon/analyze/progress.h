/* Tells whoever waits how far the reading has come. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct rt_progress {
	/*
	 * Called on the thread that asked for the work, last with `done` equal to `total`.
	 * `is_answering` says that the answer is being written meanwhile.
	 */
	void (*show)(struct rt_progress *progress, size_t done, size_t total, bool is_answering);
};

/* `progress` may be NULL. */
static inline void rt_progress_show(struct rt_progress *progress, size_t done, size_t total,
				    bool is_answering)
{
	if (progress)
		progress->show(progress, done, total, is_answering);
}
