/* What the daemon does for each thing that a collector asks. It trusts none of it. */
#pragma once

#include "serve/recordings/state.h"

/* Fits rt_channel's `asked`, with a struct rt_running. */
bool rt_answer_collector(void *context, const Rt__Ask *ask);
