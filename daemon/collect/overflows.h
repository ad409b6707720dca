/* Notices that say which of its limits a process has passed, and what to do about it. */
#pragma once

#include "collect/track.h"

void rt_tell_of_depth_limit(const struct rt_process_state *process);
void rt_tell_of_site_limit(const struct rt_process_state *process);

/* Only if a thread has found no slot. */
void rt_judge_thread_limit(const struct rt_process_state *process);
