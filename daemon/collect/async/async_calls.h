/*
 * The async calls of a process that are suspended, and the paths of their logical callers. Unless
 * it says otherwise, all here is for the one stream whose turn it is: see async_turns.h.
 */
#pragma once

#include "collect/functions/site_table.h"

enum {
	/* Beyond this the older half are forgotten, so that calls never resumed do not pile up. */
	RT_MOST_SUSPENDED_CALLS = 1 << 18,
	/* A call with more callers than this is resumed under unknown ones. */
	RT_MOST_LOGICAL_CALLERS = 128,
};

struct rt_async_call {
	/* From 1, once it is needed. The parent is the async call in which it began, or 0. */
	uint64_t id, parent;
	uint64_t start_ticks;
	/* That of its frames. */
	uint32_t callee;
	/* A path, once it has been suspended. */
	uint32_t callers;
	/* Those that have ended. */
	uint32_t slices;
	/* Where it began. */
	uint32_t thread, tid, depth;
	/* As in rt_known_function. */
	uint32_t trigger;
	bool has_triggered;
	/* Its start was not seen, or events may have been lost since. */
	bool is_inherited;
};

struct rt_suspended_call {
	struct rt_async_call call;
	uint64_t ticks;
	/* Another call was suspended under its key, so a resume could be of either. */
	bool is_ambiguous;
};

struct rt_caller_path {
	uint32_t outer, callee;
};

/* Zeroed to begin with. */
struct rt_async_calls {
	/* For any thread. */
	_Atomic uint64_t last_id;
	/* From a machine's site and an identity to a rt_suspended_call. */
	struct rt_map suspended;
	/* By id less one. Path 0 is empty. */
	RT_VECTOR(struct rt_caller_path) paths;
	struct rt_map path_ids;
	/* From an await's site to the function that stands for it. Under the site table's lock. */
	struct rt_map awaits;
	/* Events were lost between these, which is yet to be reached; and before `lost_until`. */
	uint64_t lossy_from, lossy_until, lost_until;
	uint64_t last_look_ticks, lost_at_last_look, lost_by_ended_threads;
	/* Some thread is about to tell the identity of a call that it has suspended. */
	bool awaits_identity;
	/* Calls that were dropped from `suspended`, and are yet to be told to the triggers. */
	RT_VECTOR(struct rt_async_call) given_up;
};

void rt_async_calls_destroy(struct rt_async_calls *calls);

/* A key is the payload of a note, less its detail. Any thread may ask while none has its turn. */
bool rt_async_calls_have(const struct rt_async_calls *calls, uint64_t key);

RT_MUST_CHECK struct rt_error *rt_async_calls_suspend(struct rt_async_calls *calls, uint64_t key,
						      const struct rt_async_call *call,
						      uint64_t ticks);

/* Leaves `out` as it is if it is not certain which call is resumed. */
RT_MUST_CHECK struct rt_error *rt_async_calls_resume(struct rt_async_calls *calls, uint64_t key,
						     uint64_t ticks, struct rt_async_call *out);

/* The path of `count` frames, outermost first. */
RT_MUST_CHECK struct rt_error *rt_async_calls_add_path(struct rt_async_calls *calls,
						       const struct rt_frame *frames, size_t count,
						       uint32_t *path);

/*
 * For any thread. The function that stands for the await at `site`; or with 0, for the time in
 * which a slice let its thread run those of other calls.
 */
RT_MUST_CHECK struct rt_error *rt_async_calls_name_await(struct rt_async_calls *calls,
							 struct rt_site_table *sites, uint32_t site,
							 uint32_t *function);
