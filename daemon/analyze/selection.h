/* The part of a trace that a filter leaves: which blocks to read, and which calls to show. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analyze/progress.h"
#include "trace/ops.h"
#include "trace/trace.h"

/* A zeroed filter leaves everything. A call that is left out gives its time to its caller. */
struct rt_filter {
	rt_texts only, skip;
	/* Leaves the calls to functions that match, and all calls within those. */
	const char *within;
	rt_numbers pids, tids;
	/* Since the start of the trace. An `until_ns` of 0 is the end. */
	uint64_t from_ns, until_ns;
	/* In raw time. */
	uint64_t longer_than_ns;
	/* Counts only the calls that are left. */
	uint64_t depth;
	bool no_inlined;
	/* If not NULL, what the filter names may be in this trace instead. */
	const struct rt_trace *or_in;
};

enum rt_end {
	RT_END_UNWOUND = RT_CLOSE_UNWOUND,
	RT_END_UNCERTAIN = RT_CLOSE_UNCERTAIN,
	RT_END_SUSPENDED = RT_CLOSE_SUSPENDED,
	RT_END_GAP = RT_CLOSE_GAP,
	RT_END_UNFINISHED = RT_CLOSE_UNFINISHED,
	RT_END_RETURNED = RT_END_UNFINISHED + 1,
	RT_END_THROWN = RT_END_UNFINISHED + 2,
	/* Only the block ended: the call goes on in the next. */
	RT_END_CARRIED = RT_END_UNFINISHED + 3,
};

/* False if the call is to go on, in another block or another slice. */
static inline bool rt_ends_call(enum rt_end end)
{
	return end != RT_END_CARRIED && end != RT_END_SUSPENDED;
}

/* Whether the trace holds the moment at which the call was over. */
static inline bool rt_end_was_seen(enum rt_end end)
{
	return end == RT_END_RETURNED || end == RT_END_UNWOUND || end == RT_END_THROWN;
}

struct rt_ending {
	uint64_t ticks;
	enum rt_end end;
	/* In a selection's `endings`: the place of the caller's ending, or RT_NONE. */
	uint32_t outer;
	/* If it was thrown: one of the process's labels. */
	uint32_t exception;
	/* As in rt_frame. */
	bool untimed;
	/* See rt_exit_event(). */
	uint64_t exit;
};

/* A block to read. A run is a thread's pieces with no block missing between them. */
struct rt_piece {
	const struct rt_trace_block *block;
	/* The first block of its run. */
	const struct rt_trace_block *run;
	bool ends_run;
	/* The block's events; once it has been walked, those in the time range. */
	uint64_t events;
	/* In `endings`: that of the innermost frame which the block leaves open, or RT_NONE. */
	uint32_t open_ending;
};

/* What the filter says of a function. */
enum {
	RT_MARK_ONLY = 1,
	RT_MARK_SKIP = 2,
	RT_MARK_WITHIN = 4,
	/* In a chosen process, and before the time range ends. So some calls were not counted. */
	RT_MARK_MUTED = 8,
};

struct rt_selection {
	/* Borrowed, as are the filter's lists. */
	struct rt_trace *trace;
	struct rt_filter filter;
	/* Whether the filter looks at single calls, and not only at threads. */
	bool sifts;
	/* For each function. */
	uint8_t *marks;
	/* In the order of the trace's blocks. */
	RT_VECTOR(struct rt_piece) pieces;
	/* Filled by rt_endings_find(). */
	RT_VECTOR(struct rt_ending) endings;
	bool has_endings;
	/* Corrected times leave out when the thread was preempted. It needs the trace's waits. */
	bool omits_preempted;
	/* NULL, unless the caller sets them. The title tells it from another in notes. */
	struct rt_progress *progress;
	const char *title;
};

/* The ticks from `from` up to, and without, `until`. */
struct rt_tick_range {
	uint64_t from, until;
};

struct rt_event_counts {
	uint64_t stored, lost;
	uint64_t lost_by_cause[RT_LOSS_COUNT];
};

/* For a summary. `what` is the subject of "needs". */
RT_NEW_ERROR struct rt_error *rt_error_needs_events(const char *what);

/* Fails if the filter names what the trace does not hold. Free `selection` even then. */
RT_MUST_CHECK struct rt_error *rt_select(struct rt_trace *trace, const struct rt_filter *filter,
					 struct rt_selection *selection);
void rt_selection_free(struct rt_selection *selection);

/* Whether the filter's patterns and depth leave a call that has `depth` callers left. */
static inline bool rt_selection_has_call(const struct rt_selection *selection, uint32_t function,
					 bool is_inlined, size_t depth)
{
	const struct rt_filter *filter = &selection->filter;
	uint8_t marks = selection->marks[function];
	return !(marks & RT_MARK_SKIP) && (!filter->only.count || (marks & RT_MARK_ONLY)) &&
	       (!filter->within || depth || (marks & RT_MARK_WITHIN)) &&
	       !(filter->no_inlined && is_inlined) && (!filter->depth || depth < filter->depth);
}

/* Drops the pieces whose blocks have been found damaged. */
void rt_selection_drop_damaged(struct rt_selection *selection);

struct rt_tick_range rt_selection_range(const struct rt_selection *selection,
					const struct rt_trace_process *process);
bool rt_selection_has_process(const struct rt_selection *selection, uint32_t process);
bool rt_selection_has_thread(const struct rt_selection *selection, uint32_t thread);
bool rt_selection_has_gap(const struct rt_selection *selection, const struct rt_trace_gap *gap);
bool rt_selection_has_muted(const struct rt_selection *selection,
			    const struct rt_trace_muted *muted);

/* Exact once the selection has been walked. */
struct rt_event_counts rt_selection_count(const struct rt_selection *selection);
