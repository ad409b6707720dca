/*
 * An open trace: all that its files say, except the events, which stay on disk. It holds no
 * descriptor. Its parts name each other by their place in the trace's arrays. No string is NULL,
 * and equal strings have equal addresses.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/cleanup.h"
#include "base/stack_frame.h"
#include "proto/trace.pb-c.h"
#include "trace/read/intern.h"
#include "trace/signature.h"
#include "trace/windows.h"

#define RT_NONE UINT32_MAX

/* The last function of a process whose summary has a `path_limit`. */
#define RT_BEYOND_LIMIT_NAME "[calls beyond the limit on paths]"

enum rt_file_state {
	RT_FILE_WHOLE,
	RT_FILE_CUT,
	RT_FILE_DAMAGED,
};

struct rt_trace_file {
	const char *path;
	enum rt_file_state state;
	/* A file that is not whole was read up to `usable_size`. */
	uint64_t size, usable_size;
};

/* One for each path, in however many processes. Module 0 stands for code outside any. */
struct rt_trace_module {
	const char *path;
	/* The path's last part. */
	const char *name;
	Rt__Runtime runtime;
	/* A hash of the build ID that it first had, or 0. */
	uint64_t build;
};

/* One for each module, address and name. Function 0 is RT_UNKNOWN_CALLERS. */
struct rt_trace_function {
	const char *name, *signature, *file;
	uint32_t line, module;
	/* The first function with this name, and whether there are several. */
	uint32_t first_namesake;
	bool has_namesakes;
	/* Under --args: one more than its place among the trace's signatures. Else 0. */
	uint32_t typed;
	Rt__AsyncKind async_kind;
};

struct rt_trace_clock {
	uint64_t ticks, monotonic_ns;
};

/* As in a Row, on CLOCK_MONOTONIC. All zero if the process has none. */
struct rt_trace_life {
	uint64_t start_ns, end_ns, cpu_ns;
	Rt__EndCause cause;
	Rt__CpuTime cpu_time;
	bool has_died;
};

/* A Stack message. `outer` is an id, and the others are places in the trace's arrays. */
struct rt_trace_stack {
	uint32_t outer;
	/* One of these is RT_NONE. */
	uint32_t frame, function;
};

/* A process's WaitSources, and the losses of all its Waits. */
struct rt_wait_sources {
	bool has_switches, has_pauses;
	/* NULL if it has no such message. */
	const char *why_not;
	uint64_t lost_switches, lost_pauses;
};

struct rt_trace_process {
	uint64_t id, parent_id;
	uint32_t pid, parent_pid;
	const char *executable;
	rt_texts arguments;
	struct rt_trace_life life;
	struct rt_wait_sources waits;
	/* From the ids in the process's files to places in the trace's arrays. */
	RT_VECTOR(uint32_t) modules, functions;
	/* By id. Label 0 is empty. */
	rt_texts labels;
	/* By id less one. */
	RT_VECTOR(uint32_t) frames;
	RT_VECTOR(struct rt_trace_stack) stacks;
	uint32_t first_thread, thread_count;
	uint64_t start_ticks;
	bool cycle_counter;
	struct rt_trace_clock first_clock, last_clock;
	double ns_per_tick;
	double probe_ticks, probe_error_ticks;
	/* It was recorded with --fast; and what an event that read no clock cost. */
	bool is_fast;
	double untimed_probe_ticks, untimed_probe_error_ticks;
	/* It was recorded with --summary; and its last one, if any was stored, less `definitions`.
	 */
	bool is_summary;
	Rt__Summary *summary;
};

struct rt_trace_thread {
	uint32_t process, id, tid;
	const char *name;
};

/* An Events message, and where its Columns are. A summary has one for each thread, with none. */
struct rt_trace_block {
	uint32_t thread, file;
	uint64_t columns_offset;
	uint64_t start_ticks, end_ticks;
	uint64_t events_before, stalled_before, stalled_ticks;
	uint64_t event_count, untimed_count;
	uint32_t op_count, depth;
	/*
	 * In a flight recording. Its place in time among its process's; the ticks from its last op
	 * to `end_ticks`; and whether time that was not saved lies before it.
	 */
	uint32_t rank;
	uint64_t idle_ticks;
	bool follows_hole, is_snapshot;
	/* Found unreadable, and counted as a gap. */
	bool damaged;
};

/* The causes of trace.proto in its order, and then those that only a reader can see. */
enum rt_loss {
	RT_LOSS_RING_FULL,
	RT_LOSS_LIMIT,
	RT_LOSS_CORRUPT_RING,
	RT_LOSS_WRITE_FAILED,
	RT_LOSS_OTHER,
	RT_LOSS_DAMAGED,
	RT_LOSS_MISSING,
	RT_LOSS_COUNT,
};

struct rt_trace_gap {
	/* Either may be RT_NONE. */
	uint32_t process, thread;
	uint64_t start_ticks, end_ticks;
	uint64_t lost_events;
	enum rt_loss cause;
};

struct rt_trace_skipped {
	const char *name, *reason;
};

/* A function that one process stopped recording, to keep to the budget. */
struct rt_trace_muted {
	uint32_t process, function;
	uint64_t ticks;
};

/* Where a Jit message is. Only trace/read/jit.h reads them. */
struct rt_trace_jit_part {
	uint32_t process, file;
	uint64_t offset;
};

/* Where a Waits message is. Only trace/read/waits.h reads them. */
struct rt_trace_wait_part {
	uint32_t process, file;
	uint64_t offset, start_ticks, end_ticks;
};

struct rt_trace {
	const char *path;
	/* From the `recording` file, if it was read. */
	rt_texts command;
	const char *host, *ringtrace_version;
	uint64_t start_unix_ns;
	bool has_wait_status;
	int wait_status;
	/* How long the command stood in line for each turn on a CPU; 0 if that is not known. */
	uint64_t mean_queued_ns;
	/* On CLOCK_MONOTONIC. All times that a reader shows count from here. */
	uint64_t start_ns;
	uint64_t duration_ns;
	/* Events from before the first segments that are left. They are not lost. */
	uint64_t expired_events;
	struct rt_trace_flight flight;
	/* Its processes have summaries, and no events. */
	bool is_summary;

	RT_VECTOR(struct rt_trace_file) files;
	RT_VECTOR(struct rt_trace_module) modules;
	RT_VECTOR(struct rt_trace_function) functions;
	RT_VECTOR(struct rt_trace_process) processes;
	RT_VECTOR(struct rt_trace_thread) threads;
	/* By thread, and in order within each. */
	RT_VECTOR(struct rt_trace_block) blocks;
	RT_VECTOR(struct rt_trace_gap) gaps;
	/* Each text once: the recording's, and the reader's own. */
	rt_texts notices;
	/* Each once, however many processes skipped it. */
	RT_VECTOR(struct rt_trace_skipped) skipped;
	/* By process, and then in the order in which they were muted. */
	RT_VECTOR(struct rt_trace_muted) muted;
	RT_VECTOR(struct rt_trace_jit_part) jit_parts;
	RT_VECTOR(struct rt_trace_wait_part) wait_parts;
	/* NULL until rt_trace_load_waits() has found some. */
	struct rt_waits *waits;
	/* Where callers stood, under --stack. No two are alike. */
	rt_stack_frames frames;
	RT_VECTOR(struct rt_signature) signatures;
	/* See trace/read/values.h. NULL without signatures. */
	struct rt_value_cache *value_cache;
	struct rt_intern_pool strings;
};

/*
 * Opens a trace directory or one of its files. Files that are cut or damaged are read as far as
 * they are sound. On success the caller owns *out.
 */
RT_MUST_CHECK struct rt_error *rt_trace_open(const char *path, struct rt_trace **out);

typedef RT_VECTOR(ProtobufCBinaryData) rt_segments;

/* The same for the bytes of segments, in order, which must hold summaries. */
RT_MUST_CHECK struct rt_error *rt_trace_open_segments(const rt_segments *segments,
						      struct rt_trace **out);

void rt_trace_close(struct rt_trace *trace);
RT_DEFINE_CLEANUP(struct rt_trace, rt_trace_close)

void rt_trace_process_free(struct rt_trace_process *process);

/* All but the thread and the place of the columns. */
struct rt_trace_block rt_block_of(const Rt__Events *events);

/* Marks a block as damaged, and counts its events as lost. Not thread-safe. */
RT_MUST_CHECK struct rt_error *rt_trace_give_up_block(struct rt_trace *trace, size_t block);

/* Whether any file is cut or damaged. */
bool rt_trace_is_cut(const struct rt_trace *trace);

/* Between a process's ticks and nanoseconds since the start of the trace, which is the least. */
uint64_t rt_trace_time(const struct rt_trace *trace, const struct rt_trace_process *process,
		       uint64_t ticks);
uint64_t rt_trace_ticks(const struct rt_trace *trace, const struct rt_trace_process *process,
			uint64_t time_ns);

static inline const struct rt_trace_process *rt_trace_process_of(const struct rt_trace *trace,
								 uint32_t thread)
{
	return &trace->processes.items[trace->threads.items[thread].process];
}
