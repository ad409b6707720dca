/* Fills a trace from the messages of its files. Only rt_trace_open() needs it. */
#pragma once

#include "trace/frame_reader.h"
#include "trace/trace.h"

struct rt_loader_thread {
	/* What the thread's next block should give as `events_before`. */
	uint64_t events;
	uint64_t end_ticks;
};

/* Zero it, and call rt_loader_begin(). */
struct rt_loader {
	struct rt_trace *trace;
	struct rt_frame_reader reader;
	/* Numbered as the trace's modules, functions, and skipped and muted functions are. */
	struct rt_intern_pool module_keys, function_keys, skipped_keys, muted_keys;
	/* By the address of a text: the first function of that name; how often it was a notice. */
	struct rt_map namesakes, noticed;
	/* How many files began as a trace does. */
	size_t recognized_files;
	uint64_t end_ns;

	/* Of the last process. `threads` runs in step with the process's own. */
	struct rt_map thread_places;
	RT_VECTOR(struct rt_loader_thread) threads;
	uint32_t segment;
	bool began_late, goes_on;

	/* Of the file being read. */
	bool has_process, ended, awaits_columns;
	struct rt_trace_block block;
};

RT_MUST_CHECK struct rt_error *rt_loader_begin(struct rt_loader *loader, struct rt_trace *trace);

/* A process's segments must come together, and in order. */
RT_MUST_CHECK struct rt_error *rt_loader_add_file(struct rt_loader *loader, const char *path);

/* Settles the last process. The loader does it for the others. */
RT_MUST_CHECK struct rt_error *rt_loader_end_process(struct rt_loader *loader);

void rt_loader_free(struct rt_loader *loader);
