/*
 * The runtime holds a running thread for us in a wait of its own: at a return, a poll or an
 * allocation. A stack that showed it would say that the program is blocked.
 */
#pragma once

#include "instrument/ptrace/snapshot.h"

/*
 * Takes that wait from the innermost frames of a managed thread. `before` is the call that the
 * thread was in just before the hold, and `copy` is from during it.
 */
void rt_dotnet_hide_hold(const struct rt_target *target, struct rt_proc_call before,
			 const struct rt_thread_copy *copy, rt_stack_frames *frames);
