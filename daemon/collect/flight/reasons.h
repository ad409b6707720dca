/* Why some of a process's recent time is to be saved. For one thread at a time. */
#pragma once

#include "collect/flight/triggers.h"
#include "trace/write/history.h"

struct rt_reason {
	uint64_t serial;
	Rt__WindowReason kind;
	/* It may end in the future, or at UINT64_MAX while a call is open. */
	struct rt_span span;
	uint64_t wanted_from;
	struct rt_fired_call call;
	/* Slow calls that lay within it; and whether this is one of those, and so costs nothing. */
	uint32_t riders;
	bool is_rider, was_cut;
	/* The stacks at its start have been taken. */
	bool has_stacks;
	/* The end that the trace last gave it, or 0 if it is to be written again. */
	uint64_t written_until;
};

/* Zero it, and set the first three fields. */
struct rt_reasons {
	struct rt_flight_plan *plan;
	double ticks_per_ns;
	/* No window is meant to begin before the process. */
	uint64_t start_ticks;
	RT_VECTOR(struct rt_reason) all;
	uint64_t last_serial;
};

static inline uint64_t rt_reasons_ticks(const struct rt_reasons *reasons, uint64_t ns)
{
	return (uint64_t)((double)ns * reasons->ticks_per_ns);
}

/* In these, `whole_from` is the history's, and `now` how far the process has been drained. */

/* One for the time that is kept, up to now. It is not among `all`. */
struct rt_reason rt_reason_of_present(struct rt_reasons *reasons, Rt__WindowReason kind,
				      uint64_t whole_from, uint64_t now);

/* Adds those that the limits allow, and brings up to date those that it knows. */
RT_MUST_CHECK struct rt_error *rt_reasons_add_calls(struct rt_reasons *reasons,
						    rt_fired_calls *calls, uint64_t whole_from);

/* Ends the windows of triggers at `now`. */
void rt_reasons_cut_short(struct rt_reasons *reasons, uint64_t now);

/* The time up to now that any of them asks for. */
RT_MUST_CHECK struct rt_error *rt_reasons_spans(struct rt_reasons *reasons, uint64_t now,
						rt_spans *out);

/* Its Window, as far as `within`. */
RT_MUST_CHECK struct rt_error *rt_reason_frame(const struct rt_reason *reason,
					       struct rt_span within, struct rt_frames *out);

/* A Window for each that is new or has changed. Forgets those that nothing more can come for. */
RT_MUST_CHECK struct rt_error *rt_reasons_frame_news(struct rt_reasons *reasons,
						     uint64_t whole_from, uint64_t now,
						     struct rt_frames *out);
