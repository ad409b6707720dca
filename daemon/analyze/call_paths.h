/* A set of call paths that can be added to once for each call. A path takes about 60 bytes. */
#pragma once

#include "analyze/walker.h"

/* Path 0 is the empty one. A path comes after its parent. */
struct rt_call_path {
	rt_time self;
	/* With any that were untimed, `self` is only the part that was measured. */
	uint64_t calls, untimed_calls;
	uint32_t parent, callee;
	/* Guesses: the path that was last entered right after this one was entered, and left. */
	uint32_t followers[2];
};

#define RT_BEYOND_LIMIT UINT32_MAX

struct rt_call_paths {
	RT_VECTOR(struct rt_call_path) all;
	/* A hash table of places in `all`, which holds the keys. 0 is a free slot. */
	uint32_t *slots;
	unsigned slot_bits;
	/* The path that the visitor saw last, times 2, and 1 more if it was being left. */
	uint32_t last_seen;
	/*
	 * Unless 0: once there are this many, a call on a new path, and all calls within it, go to
	 * the path that is its parent and then RT_BEYOND_LIMIT.
	 */
	uint32_t limit;
};

/* Leaves only the empty path. `paths` may be zeroed. */
RT_MUST_CHECK struct rt_error *rt_call_paths_reset(struct rt_call_paths *paths);
void rt_call_paths_free(struct rt_call_paths *paths);

RT_INLINE size_t rt_call_paths_home(const struct rt_call_paths *paths, uint32_t parent,
				    uint32_t callee)
{
	return (((uint64_t)callee << 32 | parent) * 0x9e3779b97f4a7c15) >> (64 - paths->slot_bits);
}

/* The slow half of rt_call_paths_extend(). */
uint32_t rt_call_paths_search(struct rt_call_paths *paths, uint32_t parent, uint32_t callee);

/* Finds or adds the path that is `parent` and then `callee`. 0 means out of memory. */
RT_INLINE uint32_t rt_call_paths_extend(struct rt_call_paths *paths, uint32_t parent,
					uint32_t callee)
{
	uint32_t place = paths->slots[rt_call_paths_home(paths, parent, callee)];
	const struct rt_call_path *path = &paths->all.items[place];
	if (RT_UNLIKELY(path->parent != parent || path->callee != callee))
		return rt_call_paths_search(paths, parent, callee);
	return place;
}

/* The visitor that adds calls to the paths that are its context. A frame's tag is its path. */
RT_INLINE struct rt_error *rt_call_paths_enter(void *context, struct rt_frame *frame,
					       const struct rt_instant *now,
					       enum rt_arrival arrival)
{
	struct rt_call_paths *paths = context;
	uint32_t parent = frame[-1].tag;
	paths->all.items[parent].self += now->elapsed;
	/* Programs repeat themselves, and a guess spares the hash table's cache miss. */
	uint32_t last = paths->last_seen;
	uint32_t path = paths->all.items[last / 2].followers[last % 2];
	if (RT_UNLIKELY(paths->all.items[path].parent != parent ||
			paths->all.items[path].callee != frame->callee)) {
		path = rt_call_paths_extend(paths, parent, frame->callee);
		if (RT_UNLIKELY(!path))
			return rt_error_no_memory();
		paths->all.items[last / 2].followers[last % 2] = path;
	}
	paths->last_seen = path * 2;
	frame->tag = path;
	paths->all.items[path].calls += arrival == RT_ARRIVAL_CALLED;
	return NULL;
}

RT_INLINE struct rt_error *rt_call_paths_leave(void *context, const struct rt_frame *frame,
					       const struct rt_instant *now, enum rt_end end)
{
	struct rt_call_paths *paths = context;
	struct rt_call_path *path = &paths->all.items[frame->tag];
	paths->last_seen = frame->tag * 2 + 1;
	path->self += now->elapsed;
	if (frame->untimed)
		path->untimed_calls += rt_ends_call(end);
	return NULL;
}

/* The places of all paths in depth-first order, which the caller frees. NULL means out of memory.
 */
uint32_t *rt_call_paths_depth_first(const struct rt_call_paths *paths);

/*
 * Adds the calls and times of `from` to `into`, and empties `from`. If `names` is not NULL, all
 * functions of one name in it become one, and inlined copies become plain calls.
 */
RT_MUST_CHECK struct rt_error *rt_call_paths_move(struct rt_call_paths *into,
						  struct rt_call_paths *from,
						  const struct rt_trace *names);
