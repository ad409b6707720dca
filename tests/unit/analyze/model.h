/* Random traces, and the calls in them as the plainest reading of the ops gives them. */
#pragma once

#include "analyze/walker.h"
#include "unit/trace/script.h"

enum {
	RT_MODEL_FUNCTIONS = 6,
	/* Whole nanoseconds, so that the answers can be compared exactly. */
	RT_MODEL_NS_PER_TICK = 2,
};

struct rt_model_call {
	uint32_t thread, callee;
	/* The caller's place in the list, or -1. */
	int caller;
	uint32_t depth;
	enum rt_frame_origin origin;
	enum rt_end end;
	/* Once it is filtered, its corrected length is that of its timed callees. */
	bool untimed;
	/* In nanoseconds: raw, then corrected, and the corrected length of earlier slices. */
	int64_t start, stop, corrected_start, corrected_stop, earlier;
};

/* Thread by thread, in order of entry. */
typedef RT_VECTOR(struct rt_model_call) rt_model_calls;

/*
 * Writes a trace and returns its path. Unless `corrected`, probes and stalls take no time. Else a
 * third of the seeds have untimed calls.
 */
const char *rt_model_generate(uint64_t seed, bool corrected, rt_model_calls *calls);

/* The filter's patterns must be plain names. A time range needs a trace that is not corrected. */
void rt_model_filter(rt_model_calls *calls, const struct rt_filter *filter);

const char *rt_model_name(uint32_t callee);
