#include "collect/pairing/leaveless.h"

#include <sys/param.h>

void rt_leaveless_mark(const struct rt_functions *functions, struct rt_frame *frames, size_t count)
{
	for (struct rt_frame *frame = frames; frame < frames + count; frame++) {
		uint32_t id = rt_frame_function(frame);
		if (id != RT_UNKNOWN_CALLERS && functions->functions.items[id - 1].is_muted)
			frame->callee |= RT_CALLEE_MUTED;
	}
}

static struct rt_error *close_innermost(struct rt_track *track)
{
	return rt_track_close_to(track, track->depth - 1, RT_CLOSE_UNFINISHED, 0);
}

struct rt_error *rt_leaveless_shed(struct rt_track *track)
{
	while (track->depth && rt_track_top(track)->callee & RT_CALLEE_MUTED) {
		RT_TRY(close_innermost(track));
		RT_TRY(rt_async_end_muted(track));
	}
	size_t depth = MIN(track->leaveless_depth, track->depth);
	while (depth && !(track->frames[depth].callee & RT_CALLEE_LEAVELESS))
		depth--;
	track->leaveless_depth = depth;
	return NULL;
}

struct rt_error *rt_leaveless_make_way(struct rt_track *track, uint32_t position)
{
	while (track->depth && rt_track_top(track)->callee & RT_CALLEE_OUTER_METHOD &&
	       rt_height(rt_track_top(track)->position, position) <= 0) {
		RT_TRY(close_innermost(track));
		RT_TRY(rt_leaveless_shed(track));
	}
	return NULL;
}
