#include "collect/pairing/jumps.h"

#include <sys/param.h>

#include "base/cleanup.h"

/* Closes all but `depth` frames, and keeps them with the time that they have had so far. */
static struct rt_error *park(struct rt_track *track, size_t depth, uint32_t serial, uint64_t ticks)
{
	size_t count = track->depth - depth;
	if (!count && !serial)
		return NULL;
	struct rt_parked_stack *stack = malloc(sizeof(*stack) + count * sizeof(struct rt_frame));
	if (!stack)
		return rt_error_no_memory();
	*stack = (struct rt_parked_stack){.serial = serial, .depth = count};
	stack->stack_id = depth ? ++track->process->parking.last_stack_id : track->stack_id;

	ticks = MAX(ticks, track->block.columns.ticks);
	for (size_t i = 0; i < count; i++)
		stack->frames[i] = rt_track_suspended_frame(track, depth + 1 + i, ticks);
	RT_TRY(rt_parking_add(&track->process->parking, stack));
	return rt_track_close_to(track, depth, serial ? RT_CLOSE_SUSPENDED : RT_CLOSE_UNCERTAIN,
				 ticks);
}

struct rt_error *rt_jump_suspend(struct rt_track *track, uint32_t serial, uint64_t ticks)
{
	RT_TRY(park(track, 0, serial, ticks));
	track->stack_id = ++track->process->parking.last_stack_id;
	return rt_track_mark(track, RT_OP_SWITCH_STACK, ticks, track->stack_id);
}

struct rt_error *rt_jump_resume(struct rt_track *track, struct rt_parked_stack *stack,
				uint64_t ticks)
{
	RT_CLEANUP(rt_free) struct rt_parked_stack *owned = stack;
	RT_TRY(park(track, 0, 0, ticks));
	if (!owned)
		return rt_track_lose_callers(track, ticks);
	track->stack_id = owned->stack_id;
	RT_TRY(rt_track_mark(track, RT_OP_SWITCH_STACK, ticks, track->stack_id));
	for (const struct rt_frame *frame = owned->frames; frame < owned->frames + owned->depth;
	     frame++) {
		bool inherited = frame->origin == RT_FRAME_INHERITED;
		RT_TRY(rt_track_reopen(track, frame,
				       inherited ? RT_FRAME_INHERITED : RT_FRAME_RESUMED, ticks));
	}
	return NULL;
}

/* Whether the frames after `depth` are on the stack that `position` is on, as far as we can tell.
 */
static bool lie_on_one_stack(const struct rt_track *track, size_t depth, uint32_t position)
{
	uint32_t above = position;
	for (size_t i = depth + 1; i <= track->depth; i++) {
		const struct rt_frame *frame = &track->frames[i];
		if (rt_lies_in(&track->altstack, frame->position))
			return true;
		bool both_own = rt_lies_in(&track->own_stack, above) &&
				rt_lies_in(&track->own_stack, frame->position);
		if (!both_own && rt_height(above, frame->position) >= RT_NEAR)
			return false;
		above = frame->stack_pointer;
	}
	return true;
}

/* Frames that are far off may be another fiber's, switched in a way that we cannot see. */
struct rt_error *rt_jump_abandon(struct rt_track *track, size_t depth, uint32_t position,
				 uint64_t ticks)
{
	if (lie_on_one_stack(track, depth, position))
		return rt_track_close_to(track, depth, RT_CLOSE_UNWOUND, ticks);
	return park(track, depth, 0, ticks);
}

/* A signal stack may lie anywhere, so its frames are compared only with each other. */
static size_t surviving_depth(const struct rt_track *track, uint32_t position)
{
	bool in_handler = rt_lies_in(&track->altstack, position);
	size_t depth = track->depth;
	for (; depth > rt_track_floor(track); depth--) {
		const struct rt_frame *frame = &track->frames[depth];
		bool is_handler = rt_lies_in(&track->altstack, frame->position);
		if (is_handler == in_handler ? rt_frame_covers(frame, position) : in_handler)
			break;
	}
	return depth;
}

/* What calls setjmp is never inlined, so a jump into a frame leaves all the copies in it. */
static size_t depth_of_landing(const struct rt_track *track, size_t depth, uint32_t position)
{
	while (depth > rt_track_floor(track) && track->frames[depth].callee & RT_CALLEE_INLINED &&
	       position - track->frames[depth].stack_pointer < RT_NEAR)
		depth--;
	return depth;
}

struct rt_error *rt_jump_to(struct rt_track *track, uint32_t position, bool explained,
			    uint64_t ticks)
{
	size_t depth = surviving_depth(track, position);
	bool is_near = rt_lies_in(&track->altstack, position) ||
		       (depth > rt_track_floor(track) &&
			rt_frame_is_near(&track->frames[depth], position));
	struct rt_parked_stack *other =
		is_near ? NULL : rt_parking_take_near(&track->process->parking, position);
	if (other) {
		/* A fiber that has returned went straight to its uc_link, unseen. */
		bool since_last_op = !track->depth && !explained;
		RT_TRY(rt_jump_resume(track, other, since_last_op ? 0 : ticks));
		depth = surviving_depth(track, position);
		is_near = true;
	}
	if (explained && is_near)
		return rt_track_close_to(track, depth_of_landing(track, depth, position),
					 RT_CLOSE_UNWOUND, ticks);
	return rt_jump_abandon(track, depth, position, ticks);
}

/* An exception never leaves its stack, so the frames are unwound however far apart they are. */
struct rt_error *rt_jump_catch(struct rt_track *track, uint32_t position, uint64_t ticks)
{
	size_t depth = surviving_depth(track, position);
	if (depth > rt_track_floor(track) && rt_frame_is_near(&track->frames[depth], position))
		return rt_track_close_to(track, depth, RT_CLOSE_UNWOUND, ticks);
	return rt_jump_to(track, position, false, ticks);
}

struct rt_error *rt_jump_fork(struct rt_track *track, uint64_t serial)
{
	struct rt_process_state *process = track->process;
	struct rt_fork *fork = malloc(sizeof(*fork) + track->depth * sizeof(fork->frames[0]));
	if (!fork)
		return rt_error_no_memory();
	*fork = (struct rt_fork){.ring_id = process->ring_id, .serial = serial};

	RT_LOCK(&process->sites.lock);
	for (size_t i = 1; i <= track->depth; i++) {
		const struct rt_frame *frame = &track->frames[i];
		/* The runtime does not survive a fork, and the time after a jump is no call. */
		if (frame->callee & (RT_CALLEE_MANAGED | RT_CALLEE_TAIL))
			continue;
		struct rt_forked_frame *kept = &fork->frames[fork->depth++];
		*kept = (struct rt_forked_frame){
			.callee_flags = frame->callee & (RT_CALLEE_INLINED | RT_CALLEE_PLACED),
			.position = frame->position,
			.stack_pointer = frame->stack_pointer,
			.is_unknown = rt_frame_function(frame) == RT_UNKNOWN_CALLERS,
		};
		if (!kept->is_unknown)
			rt_functions_locate(&process->sites.functions, rt_frame_function(frame),
					    &kept->file, &kept->address);
		rt_module_file_hold(kept->file);
	}
	rt_forks_add(&process->recording->forks, fork);
	return NULL;
}

struct rt_error *rt_jump_inherit(struct rt_track *track, const struct rt_fork *fork, uint64_t ticks)
{
	struct rt_site_table *sites = &track->process->sites;
	RT_LOCK(&sites->lock);
	for (const struct rt_forked_frame *kept = fork->frames; kept < fork->frames + fork->depth;
	     kept++) {
		uint32_t function = RT_UNKNOWN_CALLERS;
		if (!kept->is_unknown)
			RT_TRY(rt_functions_native(&sites->functions, kept->file, kept->address,
						   &function));
		const struct rt_frame frame = {
			.callee = function << RT_CALLEE_SHIFT | kept->callee_flags,
			.position = kept->position,
			.stack_pointer = kept->stack_pointer,
		};
		RT_TRY(rt_track_reopen(track, &frame, RT_FRAME_INHERITED, ticks));
	}
	return NULL;
}
