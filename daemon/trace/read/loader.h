/* Fills a trace from the messages of its files. Only rt_trace_open() needs it. */
#pragma once

#include "trace/read/decoder.h"

struct rt_loader_thread {
	/* What the thread's next block should give as `events_before`. */
	uint64_t events;
	uint64_t end_ticks;
};

struct rt_loader_row {
	struct rt_trace_process process;
	uint64_t events, lost_events, outside_windows;
	bool write_failed;
};

/* What a process's segments account for. Events that have expired are among `events`. */
struct rt_loader_tally {
	uint64_t events, lost_events;
	/* A flight recording's, which are in neither. */
	uint64_t outside_windows;
};

/* What a process's Flight and Window messages have said. */
struct rt_loader_flight {
	bool is_windowed;
	/* In the trace's arrays. */
	size_t first_block, first_reason;
	uint64_t events, losses, saved_events, saved_losses;
	rt_numbers calls;
	/* By serial: the place of a reason, plus 1. */
	struct rt_map reason_numbers;
};

/* Zero it, and call rt_loader_begin(). */
struct rt_loader {
	struct rt_trace *trace;
	struct rt_frame_reader reader;
	struct rt_decoder decoder;
	/* Numbered as the trace's modules, functions, and skipped and muted functions are. */
	struct rt_intern_pool module_keys, function_keys, skipped_keys, muted_keys;
	/* And as its frames are. */
	struct rt_intern_pool frame_keys;
	/* By the address of a text: the first function of that name; how often it was a notice. */
	struct rt_map namesakes, noticed;
	/* How many files began as a trace does. */
	size_t recognized_files;
	uint64_t end_ns;
	/* Of the recording's End. */
	uint64_t all_events, lost_events;
	/* Rows come before all segments, and are then sorted. By id: the place of one, plus 1. */
	RT_VECTOR(struct rt_loader_row) rows;
	struct rt_map row_numbers;
	size_t next_row;

	/* Of the last process. `threads` runs in step with the process's own. */
	struct rt_map thread_places;
	RT_VECTOR(struct rt_loader_thread) threads;
	uint32_t segment;
	bool began_late, goes_on, write_failed;
	struct rt_loader_tally tally;
	struct rt_loader_flight flight;

	/* Of the file being read. */
	bool has_process, ended, awaits_columns;
	struct rt_trace_block block;
};

RT_MUST_CHECK struct rt_error *rt_loader_begin(struct rt_loader *loader, struct rt_trace *trace);

/* A process's segments must come together, and in order. */
RT_MUST_CHECK struct rt_error *rt_loader_add_file(struct rt_loader *loader, const char *path);

/* For what a Summary holds: one message of its `definitions`, and a gap. */
RT_MUST_CHECK struct rt_error *rt_loader_define(struct rt_loader *loader, uint64_t type,
						const uint8_t *bytes, size_t size);
RT_MUST_CHECK struct rt_error *rt_loader_add_gap(struct rt_loader *loader, const Rt__Gap *message,
						 bool has_process);

/* The place in the trace of one of the last process's threads, or RT_NONE. */
uint32_t rt_loader_find_thread(const struct rt_loader *loader, uint32_t id);

/* After the last file. */
RT_MUST_CHECK struct rt_error *rt_loader_end(struct rt_loader *loader);

void rt_loader_free(struct rt_loader *loader);
