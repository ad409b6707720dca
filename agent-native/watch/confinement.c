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

struct restriction {
	/* NULL if recording cannot go on, whatever the filters allow. */
	const struct sock_fprog *filter;
	const char *reason;
	bool is_known_to_gate;
};

/* A process that does not record may yet fork one that tries to. A child of a raw clone starts now.
 */
static void heed(void *context)
{
	struct restriction *restriction = context;
	const bool records = rt_process_start();
	rt_process_lock();
	restriction->is_known_to_gate =
		restriction->filter && rt_gate_add_filter(restriction->filter);
	const bool can_record = restriction->is_known_to_gate && can_block_signals();
	if (!can_record || !can_start()) {
		keep_later_programs_untraced();
		if (records)
			rt_remark(
				RT_REMARK_NOTICE,
				can_record
					? "a seccomp filter forbids calls that ringtrace needs, so "
					  "processes that are started under it are not traced"
					: restriction->reason,
				NULL);
	}
	if (!can_record && records)
		rt_process_only_count();
	else if (!can_record)
		rt_agent.is_confined = true;
	rt_process_unlock();
}

/* False unless the gate has come to know the filter. */
static bool confine(const struct sock_fprog *filter, const char *reason)
{
	struct restriction restriction = {filter, reason, false};
	if (rt_agent.is_confined || !rt_libc_is_ready() || rt_local.activity != RT_IN_PROGRAM)
		keep_later_programs_untraced();
	else
		rt_section_run(heed, &restriction);
	return restriction.is_known_to_gate;
}

/* `filter` may be NULL: programs pass that to ask whether the kernel has seccomp. */
static void add_filter(const struct sock_fprog *filter, bool is_strict)
{
	if ((is_strict || (filter && filter->filter && filter->len <= BPF_MAXINSNS)) &&
	    !confine(is_strict ? NULL : filter, "seccomp forbids calls that recording needs, so "
						"the program's later events are lost"))
		rt_gate_close();
}

void rt_confinement_note_call(long number, const long arguments[static 6])
{
	/* The kernel takes an int, and a caller may leave anything in the upper half. */
	const int what = (int)arguments[0];
	const struct sock_fprog *filter = (const struct sock_fprog *)arguments[2];
	if (number == SYS_seccomp && what == SECCOMP_SET_MODE_FILTER)
		add_filter(filter, false);
	if (number == SYS_seccomp && what == SECCOMP_SET_MODE_STRICT)
		add_filter(NULL, !(int)arguments[1] && !filter);
	if (number == SYS_prctl && what == PR_SET_SECCOMP)
		add_filter(arguments[1] == SECCOMP_MODE_FILTER ? filter : NULL,
			   arguments[1] == SECCOMP_MODE_STRICT);
	if (number == SYS_prctl && what == PR_SET_TSC && (int)arguments[1] == PR_TSC_SIGSEGV)
		confine(NULL, "the program forbids reading the cycle counter, so its later events "
			      "are lost");
}

void rt_confinement_may_come_unseen(void)
{
	confine(NULL,
		"the program has code to restrict itself by a `syscall` of its own, and could be "
		"killed for a call of ringtrace's, so its events are lost; have it call the C "
		"library's prctl() or syscall(), or use `attach` once it has started");
	rt_gate_close();
}

void rt_confinement_shares_variables(void)
{
	if (rt_phase() == RT_RECORDING && rt_agent.ring.header->has_hooks)
		confine(NULL, "the program has cloned a thread that shares its thread-local "
			      "variables, so its later events are lost");
}
