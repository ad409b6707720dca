/* What a flight recording saved, and why. These are parts of struct rt_trace. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"
#include "proto/trace.pb-c.h"

/* A Window message. All times here are in the ticks of the process. */
struct rt_trace_reason {
	uint32_t process;
	uint64_t serial;
	Rt__WindowReason kind;
	uint64_t start_ticks, end_ticks, wanted_start_ticks;
	/* Triggers had written all that they may, before the call was over. */
	bool was_cut;

	/* The rest is a trigger's. `thread` may be RT_NONE. */
	uint32_t trigger, thread, tid, function;
	uint64_t call_start_ticks, call_end_ticks;
	bool has_returned;
};

/* The time that reasons which overlap have saved. */
struct rt_trace_window {
	uint32_t process;
	uint64_t start_ticks, end_ticks;
	/* Earlier than the start if the window was shortened. */
	uint64_t wanted_start_ticks;
	uint64_t events;
	size_t first_reason, reason_count;
};

struct rt_trace_trigger {
	const char *text;
	/* The calls that took so long, and those of them that are among the reasons. */
	uint64_t calls, saved_calls;
};

/* All zero unless the trace is a flight recording. */
struct rt_trace_flight {
	uint64_t keep_ns, memory_bytes;
	/* The events outside the windows, and how many of those the collector never got. */
	uint64_t expired_events, expired_losses;
	/* Both by process, and then by time. */
	RT_VECTOR(struct rt_trace_window) windows;
	RT_VECTOR(struct rt_trace_reason) reasons;
	RT_VECTOR(struct rt_trace_trigger) triggers;
};
