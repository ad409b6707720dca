#include "agent-native/confinement.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

#include "agent-native/gate.h"
#include "agent-native/process.h"
#include "agent-native/remarks.h"
#include "agent-native/section.h"
#include "agent-native/state.h"
#include "proto/handshake.h"

/* With the arguments that filters commonly look at. The loader's own calls are left out. */
static const struct {
	long number, arguments[6];
} calls_to_start[] = {
	{SYS_socket, {AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC}},
	{SYS_socket, {AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC}},
	{SYS_connect, {0}},
	{SYS_getsockopt, {0, SOL_SOCKET, SO_PEERCRED}},
	{SYS_sendmsg, {0, 0, MSG_NOSIGNAL}},
	{SYS_memfd_create, {0, MFD_CLOEXEC | MFD_ALLOW_SEALING}},
	{SYS_ftruncate, {0}},
	{SYS_fcntl, {0, F_ADD_SEALS}},
	{SYS_mmap, {0, 0, PROT_READ | PROT_WRITE, MAP_SHARED}},
	{SYS_madvise, {0, 0, MADV_WIPEONFORK}},
	{SYS_madvise, {0, 0, MADV_DONTDUMP}},
	{SYS_madvise, {0, 0, MADV_POPULATE_WRITE}},
	{SYS_readlinkat, {AT_FDCWD}},
	{SYS_fstat, {0}},
	{SYS_prlimit64, {0}},
	{SYS_prctl, {PR_GET_NAME}},
	{SYS_futex, {0, FUTEX_WAIT}},
	{SYS_futex, {0, FUTEX_WAKE}},
	{SYS_tgkill, {0}},
	{SYS_getpid, {0}},
	{SYS_getppid, {0}},
	{SYS_gettid, {0}},
	{SYS_geteuid, {0}},
	{SYS_clock_gettime, {CLOCK_PROCESS_CPUTIME_ID}},
};

static bool can_start(void)
{
	for (size_t i = 0; i < sizeof(calls_to_start) / sizeof(calls_to_start[0]); i++) {
		if (!rt_gate_allows(calls_to_start[i].number, calls_to_start[i].arguments))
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
