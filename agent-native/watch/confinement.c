#include "agent-native/watch/confinement.h"

#include <signal.h>
#include <stdlib.h>

#include "agent-native/gate.h"
#include "agent-native/process.h"
#include "agent-native/remarks.h"
#include "agent-native/section.h"
#include "agent-native/state.h"
#include "proto/handshake.h"
#include "proto/seccomp.h"

static bool can_start(void)
{
	for (size_t i = 0; i < sizeof(rt_calls_to_start) / sizeof(rt_calls_to_start[0]); i++) {
		if (!rt_gate_allows(rt_calls_to_start[i].number, rt_calls_to_start[i].arguments))
			return false;
	}
	return true;
}

static bool can_block_signals(void)
{
	return rt_gate_allows(SYS_rt_sigprocmask,
			      (const long[6]){SIG_BLOCK, 1, 1, sizeof(uint64_t)}) &&
	       rt_gate_allows(SYS_rt_sigprocmask,
			      (const long[6]){SIG_SETMASK, 1, 0, sizeof(uint64_t)});
}

/* A filter outlives exec, and the next agent could not know of it. Changed in place, as setenv is
 * not safe here. */
static void keep_later_programs_untraced(void)
{
	char *settings = getenv(RT_SETTINGS_VARIABLE);
	if (settings && *settings)
		*settings = RT_SETTINGS_WITHDRAWN;
}

/* With `filter` NULL, nothing is allowed. */
static void confine(const struct sock_fprog *filter, const char *reason)
{
	if (rt_phase() != RT_RECORDING || rt_local.activity != RT_IN_PROGRAM) {
		keep_later_programs_untraced();
		return;
	}
	struct rt_section section;
	rt_section_enter(&section);
	rt_process_lock();
	bool can_record = filter && rt_gate_add_filter(filter) && can_block_signals();
	if (!can_record || !can_start()) {
		keep_later_programs_untraced();
		rt_remark(RT_REMARK_NOTICE,
			  can_record ? "a seccomp filter forbids calls that ringtrace needs, so "
				       "processes "
				       "that are started under it are not traced"
				     : reason,
			  NULL);
	}
	if (!can_record)
		rt_process_only_count();
	rt_process_unlock();
	rt_section_leave(&section);
}

void rt_confinement_add(const struct sock_fprog *filter, bool is_strict)
{
	if (is_strict || (filter && filter->filter && filter->len <= BPF_MAXINSNS))
		confine(is_strict ? NULL : filter, "seccomp forbids calls that recording needs, so "
						   "the program's later events are lost");
}

void rt_confinement_forbids_clock(void)
{
	confine(NULL,
		"the program forbids reading the cycle counter, so its later events are lost");
}

void rt_confinement_shares_variables(void)
{
	if (rt_phase() == RT_RECORDING && rt_agent.ring.header->has_hooks)
		confine(NULL, "the program has cloned a thread that shares its thread-local "
			      "variables, so its later events are lost");
}
