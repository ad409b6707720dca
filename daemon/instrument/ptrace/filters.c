#include "instrument/ptrace/filters.h"

#include <errno.h>
#include <linux/audit.h>
#include <signal.h>
#include <sys/ptrace.h>

#include "base/cleanup.h"
#include "proto/seccomp.h"

/* Ours, the loader's and malloc's. */
static const struct rt_system_call calls_to_attach[] = {
	{SYS_brk, {0}},
	{SYS_close, {0}},
	{SYS_futex, {0, FUTEX_WAIT_PRIVATE}},
	{SYS_futex, {0, FUTEX_WAKE_PRIVATE}},
	{SYS_getrandom, {0}},
	{SYS_madvise, {0, 0, MADV_REMOVE}},
	{SYS_memfd_create, {0, MFD_CLOEXEC}},
	{SYS_mmap, {0, 0, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE}},
	{SYS_mmap, {0, 0, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS}},
	{SYS_mmap, {0, 0, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_DENYWRITE}},
	{SYS_mmap, {0, 0, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED}},
	{SYS_mmap, {0, 0, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS}},
	{SYS_mmap, {0, 0, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED | MAP_DENYWRITE}},
	{SYS_mmap, {0, 0, PROT_READ, MAP_PRIVATE | MAP_DENYWRITE}},
	{SYS_mprotect, {0, 0, PROT_READ}},
	{SYS_mprotect, {0, 0, PROT_READ | PROT_WRITE}},
	{SYS_munmap, {0}},
	{SYS_newfstatat, {0, 0, 0, AT_EMPTY_PATH}},
	{SYS_openat, {AT_FDCWD, 0, O_RDONLY | O_CLOEXEC}},
	{SYS_openat, {AT_FDCWD, 0, O_RDONLY | O_CLOEXEC | O_NONBLOCK}},
	{SYS_pread64, {0}},
	{SYS_pwrite64, {0}},
	{SYS_read, {0}},
	{SYS_restart_syscall, {0}},
	{SYS_rt_sigprocmask, {SIG_BLOCK, 1, 1, sizeof(uint64_t)}},
	{SYS_rt_sigprocmask, {SIG_SETMASK, 1, 0, sizeof(uint64_t)}},
	{SYS_rt_sigreturn, {0}},
	{SYS_sigaltstack, {0}},
	{SYS_tgkill, {0, 0, SIGURG}},
};

static struct rt_error *refusal(struct rt_error *reason)
{
	return rt_error_advise(reason,
			       "attaching could kill it, so start it under `ringtrace record`");
}

struct rt_error *rt_filters_check_threads(pid_t pid, const struct rt_proc_status *process)
{
	if (process->seccomp_mode == SECCOMP_MODE_STRICT)
		return refusal(rt_error_new("it is in seccomp's strict mode"));
	RT_CLEANUP(rt_vector_free) rt_numbers threads = {0};
	RT_TRY(rt_proc_list_threads(pid, &threads));
	RT_VECTOR_EACH (thread, &threads) {
		struct rt_proc_status status = *process;
		rt_error_free(rt_proc_status((pid_t)*thread, &status));
		bool is_ending = !status.size_kb;
		if (!is_ending && (status.seccomp_mode != process->seccomp_mode ||
				   status.seccomp_filters != process->seccomp_filters))
			return refusal(
				rt_error_new("its threads have seccomp filters of their own"));
	}
	return NULL;
}

/* As in a container, whose filter covers us both. We have made the same kinds of call under it. */
static bool has_only_our_filters(pid_t thread, const struct rt_proc_status *process)
{
	struct rt_proc_status own = {0};
	RT_CLEANUP(rt_free) char *our_group = NULL;
	RT_CLEANUP(rt_free) char *its_group = NULL;
	rt_error_free(rt_proc_status(getpid(), &own) ?: rt_proc_read(getpid(), "cgroup", &our_group, NULL) ?: rt_proc_read(thread, "cgroup", &its_group, NULL));
	return its_group && own.seccomp_filters &&
	       own.seccomp_filters == process->seccomp_filters &&
	       strcmp(our_group, its_group) == 0 && rt_proc_shares_namespace(thread, "mnt");
}

static struct rt_error *check_calls(const struct sock_filter *code, uint32_t length,
				    const struct rt_system_call *calls, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct seccomp_data call = {.nr = (int)calls[i].number, .arch = AUDIT_ARCH_X86_64};
		memcpy(call.args, calls[i].arguments, sizeof(call.args));
		if (!rt_filter_allows(code, length, &call))
			return refusal(rt_error_new(
				"its seccomp filter forbids system call %d, which the agent needs",
				call.nr));
	}
	return NULL;
}

struct rt_error *rt_filters_check_stopped(pid_t thread, const struct rt_proc_status *process)
{
	struct sock_filter code[BPF_MAXINSNS];
	for (long index = 0; process->seccomp_mode; index++) {
		long length = ptrace(PTRACE_SECCOMP_GET_FILTER, thread, index, code);
		if (length < 0 &&
		    (errno == ENOENT || errno == ESRCH || has_only_our_filters(thread, process)))
			break;
		if (length < 0)
			return rt_error_new("it has a seccomp filter, which could kill it for our "
					    "calls, and only root under no filter can read that; "
					    "run ringtrace as root, outside any container");
		RT_TRY(check_calls(code, (uint32_t)length, calls_to_attach,
				   RT_COUNT(calls_to_attach)));
		RT_TRY(check_calls(code, (uint32_t)length, rt_calls_to_start,
				   RT_COUNT(rt_calls_to_start)));
	}
	return NULL;
}
