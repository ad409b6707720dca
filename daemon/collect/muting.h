/* Stops recording functions in the middle of a recording, without bending the tree. */
#pragma once

#include "collect/drain.h"

/* Between rounds. Their calls up to now are kept, and the trace says when that was. */
RT_MUST_CHECK struct rt_error *rt_mute(struct rt_drainer *drainer, const rt_numbers *functions);
