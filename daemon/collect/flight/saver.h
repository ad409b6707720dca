/* Writes saved windows on a thread of its own, so that the draining does not wait for the disk. */
#pragma once

#include "trace/write/chunk.h"
#include "trace/write/segment_writer.h"

/* Zero it, and set `writer`. One thread at a time may add; any may wait. */
struct rt_saver {
	struct rt_segment_writer *writer;
	pthread_t thread;
	bool has_thread;

	/* Guards the rest. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	rt_chunks queue;
	bool is_busy;
	/* How many lists have been added, and written. */
	uint64_t added, written;
	struct rt_error *failure;
	int write_failure;
};

/* Takes the chunks, and leaves the list empty. The error may be that of an earlier list. */
RT_MUST_CHECK struct rt_error *rt_saver_add(struct rt_saver *saver, rt_chunks *chunks);

/* Until all that has been added so far is in the file. Gives an errno value if it is not. */
int rt_saver_wait(struct rt_saver *saver);

/* Waits for the thread to end. The writer is not used after that. */
RT_MUST_CHECK struct rt_error *rt_saver_finish(struct rt_saver *saver);
