/* Loads Summary messages. Only the loader needs it. */
#pragma once

#include "trace/read/loader.h"

/* Takes `*summary`, which replaces any earlier one of the last process. */
RT_MUST_CHECK struct rt_error *rt_loader_keep_summary(struct rt_loader *loader,
						      ProtobufCMessage **summary);

/* After the last process's segments: gives it the threads, blocks and gaps of its summary. */
RT_MUST_CHECK struct rt_error *rt_loader_apply_summary(struct rt_loader *loader);
