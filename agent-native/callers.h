/*
 * Tells the collector of the calls that were under way when an attached recording first saw a
 * thread. It unwinds native frames itself, from those words of the stack that can be addresses of
 * code or of frames, so the program's data stays where it is. Use within a section.
 */
#pragma once

#include "agent-native/managed/managed.h"
#include "agent-native/settings.h"
#include "agent-native/sites.h"

/* Until this is false, the thread's hooks must take the slow path. */
static inline bool rt_callers_are_due(const struct rt_thread *thread)
{
	return rt_settings.is_attached && thread->callers != RT_CALLERS_TOLD;
}

/* Before the event of `hook`. If the ring fills meanwhile, they are due again after the gap. */
void rt_callers_tell(struct rt_thread *thread, const struct rt_hook *hook, uint32_t site);

void rt_callers_tell_managed(struct rt_thread *thread, const struct rt_managed_frame *frames,
			     size_t count);

/* Before an enter in RT_MODE_STACKED, whose hook began at `began`. False if the ring filled. */
bool rt_callers_tell_stack(struct rt_thread *thread, const struct rt_hook *hook, uint32_t site,
			   uint64_t began);
