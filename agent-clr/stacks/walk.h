/* The frames of a thread, as the runtime finds them. */
#pragma once

#include <stddef.h>

#include "agent-clr/com.h"

#define RT_OWN_THREAD 0

struct rt_walked_frame {
	/* 0 where a run of native frames begins. */
	rt_function_id function;
	uintptr_t code, stack_pointer, frame_pointer;
};

/* Zero it, and free() its frames. */
struct rt_walk {
	bool keeps_native_runs, lacked_memory;
	struct rt_walked_frame *frames;
	size_t count, room;
	/* Of all its threads together, as the program is paused meanwhile. */
	int retries;
};

/*
 * Appends the frames, innermost first; or none, if it gives false. For another thread the runtime
 * must be suspended.
 */
bool rt_walk_thread(struct rt_walk *walk, uintptr_t thread);

/* Gives the index of the first frame beyond that of `entered`, or 0. */
size_t rt_walk_beyond(const struct rt_walk *walk, const struct rt_method_ref *entered);
