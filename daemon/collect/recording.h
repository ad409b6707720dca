/* What all the processes of one recording share. */
#pragma once

#include "collect/choice/chooser.h"
#include "collect/encoders.h"
#include "collect/forks.h"
#include "collect/functions/module_files.h"
#include "collect/functions/patch_requests.h"
#include "collect/live/watch.h"
#include "collect/waits/switches.h"
#include "trace/write/segment_writer.h"

typedef RT_VECTOR(struct rt_traced_process *) rt_traced_processes;

struct rt_recording_state {
	struct rt_segment_sink sink;
	/* Indexed by whether the ticks are cycles. */
	Rt__Clock first_clock[2];
	struct rt_encoders encoders;
	struct rt_module_files files;
	struct rt_forks forks;
	struct rt_chooser *chooser;
	/* As in the collector's options. */
	const struct rt_frames *heading;
	const char *path;
	struct rt_patcher patcher;
	/* Processes that ran the CLR agent, and those with .NET that said why they did not. */
	_Atomic uint64_t profiled, unprofiled;
	/* Held by blocks under construction. Past a budget, they are written short. */
	_Atomic size_t building_bytes;
	/* Processes that are being drained. They share a budget for memory, and one for polls. */
	_Atomic uint32_t draining;
	/* Those that have been opened and not yet closed: see rt_traced_processes_hold(). */
	pthread_mutex_t processes_lock;
	rt_traced_processes processes;
	struct rt_watch watch;
	struct rt_switches switches;

	/* These go to the collector, from any thread. */
	void *collector;
	/* Consumes `what`, and tells it to whoever reads the trace. */
	void (*notice)(void *collector, struct rt_error *what);
	/* Returns once every greeting that has been sent so far has been taken in. */
	void (*catch_up)(void *collector);
	/* There is work for it, such as a process that has been written to its end. */
	void (*wake)(void *collector);
};

/* A file that an agent has sent, held for the caller; NULL if it did not. */
static inline struct rt_module_file *rt_recording_find_file(struct rt_recording_state *recording,
							    const struct rt_file_identity *identity)
{
	struct rt_module_file *file = rt_module_files_find(&recording->files, identity);
	if (file || !identity->inode)
		return file;
	recording->catch_up(recording->collector);
	return rt_module_files_find(&recording->files, identity);
}
