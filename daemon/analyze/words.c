#include "analyze/words.h"

#include <string.h>

const struct rt_word rt_loss_names[RT_LOSS_COUNT] = {
	[RT_LOSS_RING_FULL] = {"ring_full", "the ring was full"},
	[RT_LOSS_LIMIT] = {"limit", "a limit on threads, functions or depth was reached"},
	[RT_LOSS_CORRUPT_RING] = {"corrupt_ring", "the program wrote over its ring"},
	[RT_LOSS_WRITE_FAILED] = {"write_failed", "the trace could not be written"},
	[RT_LOSS_OTHER] = {"other", "of a cause that is new since this version"},
	[RT_LOSS_DAMAGED] = {"damaged", "their block of the trace is damaged"},
	[RT_LOSS_MISSING] = {"missing", "their part of the trace is missing"},
};

const struct rt_word rt_origin_names[] = {
	[RT_FRAME_CALLED] = {"called", ""},
	[RT_FRAME_RESUMED] = {"resumed", "  [resumed]"},
	[RT_FRAME_INHERITED] = {"inherited", "  [begun earlier]"},
	[RT_FRAME_TAIL_CALL] = {"tail_call", ""},
};

const struct rt_word rt_end_names[] = {
	[RT_END_RETURNED] = {"returned", ""},
	[RT_END_THROWN] = {"thrown", "  [threw]"},
	[RT_END_UNWOUND] = {"unwound", "  [unwound]"},
	[RT_END_UNCERTAIN] = {"uncertain", "  [uncertain]"},
	[RT_END_SUSPENDED] = {"suspended", "  [suspended]"},
	[RT_END_GAP] = {"gap", "  [until a gap]"},
	[RT_END_UNFINISHED] = {"unfinished", "  [unfinished]"},
};

const char *rt_runtime_name(Rt__Runtime runtime)
{
	if (runtime == RT__RUNTIME__RUNTIME_NATIVE)
		return "native";
	return runtime == RT__RUNTIME__RUNTIME_CLR ? "clr" : "unknown";
}

const char *rt_process_name(const struct rt_trace_process *process)
{
	return basename(process->executable);
}
