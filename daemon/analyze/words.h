/* What every answer and export calls the things in a trace. */
#pragma once

#include "analyze/selection.h"

/* A word for programs, and the text for people. */
struct rt_word {
	const char *key, *text;
};

/* The text completes "events were lost because". */
extern const struct rt_word rt_loss_names[RT_LOSS_COUNT];

/* By rt_frame_origin and by rt_end. The text is a mark after a name, and empty for the usual. */
extern const struct rt_word rt_origin_names[], rt_end_names[];

const char *rt_runtime_name(Rt__Runtime runtime);

/* The executable's name, without its directory. */
const char *rt_process_name(const struct rt_trace_process *process);
