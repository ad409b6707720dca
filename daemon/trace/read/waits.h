/* A trace's Waits messages, which stay on disk until a reader asks for them. */
#pragma once

#include "trace/read/wait_line.h"
#include "trace/trace.h"

/* One time that the runtime stopped all managed code. One in the background has two. */
struct rt_trace_collection {
	uint32_t process;
	/* An rt_collection of proto/pauses.h. */
	uint16_t detail;
	uint64_t start_ticks, end_ticks;
};

struct rt_waits {
	/* Whether any process has them. With no switches at all, the lines are on a CPU by default.
	 */
	bool has_switches, has_pauses;
	RT_VECTOR(struct rt_wait_line) lines;
	/* For each thread of the trace. Those that had one TID in turn share a line. */
	RT_VECTOR(uint32_t) line_numbers;
	/* By process, and then in order. */
	RT_VECTOR(struct rt_trace_collection) collections;
};

/*
 * Sets `trace->waits`, unless the trace has none. It reads only what is needed for the times given,
 * which count from the start of the trace; an `until_ns` of 0 is the end.
 */
RT_MUST_CHECK struct rt_error *rt_trace_load_waits(struct rt_trace *trace, uint64_t from_ns,
						   uint64_t until_ns);
void rt_waits_free(struct rt_waits *waits);

static inline const struct rt_wait_line *rt_line_of(const struct rt_waits *waits, uint32_t thread)
{
	return &waits->lines.items[waits->line_numbers.items[thread]];
}

/* The process's first collection that ends after `ticks`, and the one after any; or NULL. */
const struct rt_trace_collection *rt_collection_after(const struct rt_waits *waits,
						      uint32_t process, uint64_t ticks);
const struct rt_trace_collection *rt_next_collection(const struct rt_waits *waits,
						     const struct rt_trace_collection *last);

/* For the loader: the messages of the last process. */
RT_MUST_CHECK struct rt_error *rt_trace_add_wait_sources(struct rt_trace *trace,
							 const Rt__WaitSources *message);
RT_MUST_CHECK struct rt_error *rt_trace_add_wait_part(struct rt_trace *trace,
						      const Rt__Waits *message, uint64_t offset);
