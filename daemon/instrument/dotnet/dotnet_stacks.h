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
	/* Its thread was running, and not asleep, when the runtime began to hold it. */
	bool was_busy;
};

/* A zeroed one is empty. */
struct rt_dotnet_stacks {
	RT_VECTOR(struct rt_dotnet_frame) frames;
	RT_VECTOR(struct rt_framed_assembly) assemblies;
	RT_VECTOR(char *) texts;
};

/*
 * Loads the agent, and has it hold all managed code still. That lasts until the next call, or until
 * the caller closes *agent; and at most RT_MOST_HOLD_MS.
 */
RT_MUST_CHECK struct rt_error *rt_dotnet_stacks_hold(const struct rt_target *target, int *agent);

/* `tell` consumes each reason that lines are missing. */
RT_MUST_CHECK struct rt_error *rt_dotnet_stacks_take(const struct rt_target *target, int agent,
						     void (*tell)(struct rt_error *),
						     struct rt_dotnet_stacks *out);
void rt_dotnet_stacks_free(struct rt_dotnet_stacks *stacks);

/*
 * A busy thread is held in a wait of the runtime's, which is ours and not the program's. This gives
 * how many of its innermost frames are that wait. `runtime` is the name of the runtime's module.
 */
size_t rt_dotnet_frames_of_hold(const rt_stack_frames *frames, const char *runtime);

/* Innermost first. */
const struct rt_dotnet_frame *rt_dotnet_stacks_of(const struct rt_dotnet_stacks *stacks,
						  pid_t own_tid, size_t *count);
