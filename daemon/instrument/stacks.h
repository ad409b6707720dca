/* Where every thread of a running process stands. */
#pragma once

#include "instrument/dotnet/dotnet_stacks.h"
#include "symbols/unwinder.h"

struct rt_thread_stack {
	pid_t tid;
	/* As the process knows it, in its own namespace. */
	pid_t own_tid;
	char name[16];
	/* Just before a .NET runtime was asked to hold it. */
	struct rt_proc_call call_before;
	rt_stack_frames frames;
	/* Why the frames are not the whole truth, or NULL. A static string. */
	const char *problem;
};

/* A zeroed one is empty. */
struct rt_stacks {
	RT_VECTOR(struct rt_thread_stack) threads;
	/* These own the frames' strings. */
	struct rt_unwinder *unwinder;
	struct rt_dotnet_stacks managed;
};

struct rt_stacks_request {
	pid_t pid;
	/* Leave a .NET runtime alone, and so end each stack at its first managed frame. */
	bool is_native_only;
	/* Consumes each error that only makes the answer poorer. */
	void (*tell)(struct rt_error *err);
};

/* Free `out` whatever the result. */
RT_MUST_CHECK struct rt_error *rt_stacks_read(const struct rt_stacks_request *request,
					      struct rt_stacks *out);
void rt_stacks_free(struct rt_stacks *stacks);
