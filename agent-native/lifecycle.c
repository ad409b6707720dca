#include "agent-native/lifecycle.h"

#include <pthread.h>
#include <sys/auxv.h>

#include "agent-native/gate.h"
#include "agent-native/modules.h"
#include "agent-native/own_filters.h"
#include "agent-native/parting.h"
#include "agent-native/patch/patching.h"
#include "agent-native/process.h"
#include "agent-native/section.h"
#include "agent-native/watch/confinement.h"
#include "agent-native/writer.h"
#include "proto/futex.h"

void rt_start_with_module(uintptr_t address)
{
	if (rt_phase() > RT_RECORDING || !rt_libc_is_ready() || rt_local.activity != RT_IN_PROGRAM)
		return;
	uint64_t held_up = 0;
	bool may_confine_itself = false;
	struct rt_section section;
	rt_section_enter(&section);
	if (rt_process_start() && address) {
		rt_process_lock();
		rt_module_loaded(address);
		rt_process_unlock();
		held_up = rt_patching_module_loaded ? rt_patching_module_loaded(address) : 0;
		may_confine_itself = rt_own_filter_is_near(address);
	}
	rt_section_leave(&section);
	if (may_confine_itself)
		rt_confinement_may_come_unseen();
	if (held_up && rt_local.active)
		rt_record_note(RT_NOTE_STALL, held_up);
}

RT_EXPORT __attribute__((weak)) void __gmon_start__(void);

/*
 * The start-up code of every module calls this, if anyone defines it, before its constructors. So
 * we hear of each dlopen without wrapping it, which would break $ORIGIN.
 */
void __gmon_start__(void)
{
	uintptr_t address = (uintptr_t)__builtin_return_address(0);
	rt_agent.loads++;
	if (rt_agent.rebind_module)
		rt_agent.rebind_module(address);
	rt_start_with_module(address);
}

void rt_note_fork(void)
{
	uint64_t serial = atomic_fetch_add(&rt_agent.last_serial, 1) + 1;
	rt_local.fork_serial = rt_record_note(RT_NOTE_FORK, serial) ? serial : 0;
}

/* An attach holds a lock of the loader's that a child would inherit, and never see released. */
static void before_fork(void)
{
	enum {
		PAUSE_NS = 100000,
		MOST_PAUSES = 10000
	};
	struct rt_process *process = rt_agent.process;
	process->forks_under_way++;
	int programs_errno = errno;
	for (int pauses = 0; process->is_changing && pauses < MOST_PAUSES; pauses++)
		rt_futex_wait(&process->forks_under_way, process->forks_under_way, PAUSE_NS);
	errno = programs_errno;
	rt_note_fork();
}

static void after_fork_in_parent(void)
{
	rt_agent.process->forks_under_way--;
}

/* A raw clone runs no handler. Its first hook finds no room, and starts it in the same way. */
static void after_fork_in_child(void)
{
	rt_local = (struct rt_local){.fork_serial = rt_local.fork_serial};
	rt_process_forget_parent();
	rt_start_with_module(0);
}

void rt_watch_forks(void)
{
	static bool is_watching;
	if (!is_watching)
		is_watching =
			pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
}

__attribute__((constructor)) static void begin(void)
{
	rt_agent.was_constructed = true;
	rt_watch_exit();
	/* An executable that was linked with -pg has a __gmon_start__ of its own. */
	rt_start_with_module(getauxval(AT_ENTRY));
	if (rt_phase() == RT_RECORDING)
		rt_watch_forks();
}
