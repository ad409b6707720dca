/* The part of what the JIT did that answers one question, in the order in which it is shown. */
#pragma once

#include "analyze/selection.h"
#include "trace/read/jit.h"

struct rt_jit_question {
	/* NULL for every method of the application. */
	const char *pattern;
	rt_texts only, skip;
	bool wants_framework;
};

typedef RT_VECTOR(uint32_t) rt_places;

struct rt_jit_subject {
	uint32_t method;
	/* Both in order of time. `uses` are decisions on inlining it, if a pattern named it. */
	rt_places versions, uses;
};

struct rt_jit_view {
	const struct rt_trace *trace;
	const struct rt_jit *jit;
	/* By signature. */
	RT_VECTOR(struct rt_jit_subject) subjects;
	/* For each method, how far it is from the application; and how far the view goes. */
	uint8_t *distances, reach;
	/* Versions that are left out for that reason alone. */
	uint64_t hidden_versions;
};

/*
 * Of the selection's filter, the processes and the times apply. A pattern that matches nothing is
 * an error. `view` starts zeroed; free it after a failure too.
 */
RT_MUST_CHECK struct rt_error *rt_jit_view_build(const struct rt_selection *selection,
						 const struct rt_jit *jit,
						 const struct rt_jit_question *question,
						 struct rt_jit_view *view);
void rt_jit_view_free(struct rt_jit_view *view);

/* Whether a decision in one of its versions is shown, and not just counted as the framework's. */
static inline bool rt_jit_view_shows(const struct rt_jit_view *view,
				     const struct rt_jit_decision *decision)
{
	return view->distances[decision->inlinee] <= view->reach;
}

/* When a compilation began, since the start of the trace. */
uint64_t rt_jit_version_time(const struct rt_trace *trace, const struct rt_jit_version *version);

/* Leaves each subject the versions that are optimized, or else the last of each instantiation. */
void rt_jit_view_keep_final_code(struct rt_jit_view *view);
