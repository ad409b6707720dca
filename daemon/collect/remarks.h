/* What an agent has to say other than events, and what its silence means. */
#pragma once

#include "collect/track.h"

/* Acts on the ring's remarks from `*read` on, and moves that past them. */
RT_MUST_CHECK struct rt_error *rt_remarks_read(struct rt_process_state *process, uint32_t *read);

/* Once the process has ended: tells the user if it had .NET, and the CLR agent never got in. */
void rt_remarks_judge_dotnet(struct rt_process_state *process);

/* The same if it had hooks for entries and none for returns. */
void rt_remarks_judge_hooks(struct rt_process_state *process);
