/* The managed frames of a process's threads, from the CLR agent, with their lines. */
#pragma once

#include "base/stack_frame.h"
#include "instrument/target.h"

struct rt_dotnet_frame {
	pid_t own_tid;
	uint32_t depth;
	uint64_t code, stack_pointer, frame_pointer;
	/* If it is not managed, it is empty, and the registers are those of a run of native frames.
	 */
	struct rt_stack_frame frame;
};

/* A zeroed one is empty. */
struct rt_dotnet_stacks {
	RT_VECTOR(struct rt_dotnet_frame) frames;
	RT_VECTOR(struct rt_framed_assembly) assemblies;
	RT_VECTOR(char *) texts;
};

/* Loads the agent. The caller closes *agent. */
RT_MUST_CHECK struct rt_error *rt_dotnet_stacks_reach(const struct rt_target *target, int *agent);

/*
 * Has it hold all managed code still. That lasts until the next call, or until the caller closes
 * `agent`; and at most RT_MOST_HOLD_MS.
 */
RT_MUST_CHECK struct rt_error *rt_dotnet_stacks_hold(int agent);

/* `tell` consumes each reason that lines are missing. */
RT_MUST_CHECK struct rt_error *rt_dotnet_stacks_take(const struct rt_target *target, int agent,
						     void (*tell)(struct rt_error *),
						     struct rt_dotnet_stacks *out);
void rt_dotnet_stacks_free(struct rt_dotnet_stacks *stacks);

/* Innermost first. */
const struct rt_dotnet_frame *rt_dotnet_stacks_of(const struct rt_dotnet_stacks *stacks,
						  pid_t own_tid, size_t *count);
