/* Notes the ways to a new process that run no fork handler, and lets them go ahead. */
#include <sched.h>
#include <unistd.h>

#include "agent-native/gate.h"
#include "agent-native/lifecycle.h"
#include "agent-native/parting.h"
#include "agent-native/state.h"
#include "agent-native/watch/confinement.h"
#include "agent-native/watch/displaced.h"
#include "agent-native/watch/watch_exits.h"

/* The child shares our memory. Until the parent runs again, each event asks which of them it is. */
static void note_vfork(void)
{
	if (rt_phase() == RT_RECORDING && !rt_local.vfork_parent_tid) {
		rt_local.vfork_parent_tid = (int)RT_SYSCALL(SYS_gettid);
		rt_local.active = NULL;
	}
}

static void note_clone(uintptr_t flags)
{
	if (!(flags & CLONE_VM))
		rt_note_fork();
	else if ((flags & (CLONE_VFORK | CLONE_SETTLS)) == CLONE_VFORK)
		note_vfork();
	else if (!(flags & CLONE_SETTLS))
		rt_confinement_shares_variables();
}

RT_EXPORT pid_t _Fork(void)
{
	rt_note_fork();
	return RT_NEXT(_Fork)();
}

RT_DETOUR(vfork)
{
	note_vfork();
	return rt_displaced(RT_DISPLACED_vfork);
}

RT_DETOUR(clone)
{
	note_clone(arguments[2]);
	return (void *)RT_NEXT(clone);
}

RT_DETOUR(syscall)
{
	rt_confinement_note_call((long)arguments[0], (const long *)arguments + 1);
	rt_note_parting_by_call((long)arguments[0]);
#ifdef SYS_fork
	if (arguments[0] == SYS_fork)
		rt_note_fork();
#endif
	if (arguments[0] == SYS_clone)
		note_clone(arguments[1]);
	/* Its struct begins with the flags. Programs probe for the call by giving it none. */
	if (arguments[0] == SYS_clone3 && arguments[1] && arguments[2] >= sizeof(uint64_t))
		note_clone(*(const uint64_t *)arguments[1]);
	if (arguments[0] == SYS_execve)
		return (void *)rt_raw_execve;
	if (arguments[0] == SYS_execveat)
		return (void *)rt_raw_execveat;
	return (void *)RT_NEXT(syscall);
}
