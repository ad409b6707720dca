#include "agent-native/parting.h"

#include <errno.h>
#include <stdlib.h>

#include "agent-native/process.h"
#include "agent-native/settings.h"
#include "agent-native/state.h"
#include "agent-native/usage.h"

/* A child of vfork has our ring, and not our clock. A filter may forbid us to ask which this is. */
static bool owns_ring(void)
{
	const long pid = RT_SYSCALL(SYS_getpid);
	return pid < 0 ? !rt_local.vfork_parent_tid : pid == rt_agent.process->pid;
}

void rt_note_parting(enum rt_parting how)
{
	if (rt_phase() != RT_RECORDING && rt_phase() != RT_COUNTING)
		return;
	int programs_errno = errno;
	if (owns_ring()) {
		rt_agent.ring.header->parted = rt_usage_now();
		/* A confined program may have forbidden the clock. */
		rt_agent.ring.header->parted_ticks = rt_phase() == RT_RECORDING ? rt_now() : 0;
		rt_agent.ring.header->parting = how;
	}
	errno = programs_errno;
}

/* Strict seccomp leaves a program only the exit of a thread to end by. */
void rt_note_parting_by_call(long number)
{
	if (number == SYS_exit_group || (number == SYS_exit && rt_agent.is_confined))
		rt_note_parting(RT_PARTING_EXIT);
}

static void note_exit(int status, void *unused)
{
	(void)status;
	(void)unused;
	rt_note_parting(RT_PARTING_EXIT);
}

static void note_quick_exit(void)
{
	rt_note_parting(RT_PARTING_EXIT);
}

/* Unlike atexit, this belongs to no module, and so runs after the destructors of them all. */
void rt_watch_exit(void)
{
	on_exit(note_exit, NULL);
	at_quick_exit(note_quick_exit);
}
