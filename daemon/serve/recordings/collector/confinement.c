#include "serve/recordings/collector/confinement.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/vector.h"

struct rt_error *rt_give_up_rights(uint64_t file_bytes)
{
	/* Short of memory, the kernel is to take one recording before anything else. */
	RT_CLEANUP(rt_close_fd) int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
	(void)!write(score, "1000", 4);

	struct rlimit size;
	getrlimit(RLIMIT_FSIZE, &size);
	size.rlim_cur = size.rlim_max = size.rlim_cur < file_bytes ? size.rlim_cur : file_bytes;
	struct __user_cap_header_struct version = {.version = _LINUX_CAPABILITY_VERSION_3};
	const struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
	if (setrlimit(RLIMIT_FSIZE, &size) < 0 || syscall(SYS_capset, &version, none) < 0 ||
	    prctl(PR_SET_DUMPABLE, 0L) < 0)
		return rt_error_system(errno, "cannot give up the daemon's rights");
	return NULL;
}

/* clang-format off */
static const int harmless[] = {
	SCMP_SYS(read), SCMP_SYS(pread64), SCMP_SYS(write), SCMP_SYS(writev), SCMP_SYS(pwrite64),
	SCMP_SYS(lseek), SCMP_SYS(fstat), SCMP_SYS(ftruncate), SCMP_SYS(close),
	SCMP_SYS(accept4), SCMP_SYS(recvfrom), SCMP_SYS(recvmsg), SCMP_SYS(sendmsg),
	SCMP_SYS(getsockopt), SCMP_SYS(shutdown),
	SCMP_SYS(poll), SCMP_SYS(ppoll), SCMP_SYS(epoll_ctl), SCMP_SYS(epoll_wait),
	SCMP_SYS(epoll_pwait), SCMP_SYS(pidfd_open),
	SCMP_SYS(brk), SCMP_SYS(munmap), SCMP_SYS(mremap), SCMP_SYS(madvise), SCMP_SYS(sysinfo),
	SCMP_SYS(futex), SCMP_SYS(set_robust_list), SCMP_SYS(rseq), SCMP_SYS(gettid),
	SCMP_SYS(getpid), SCMP_SYS(sched_getaffinity), SCMP_SYS(sched_yield),
	SCMP_SYS(clock_gettime), SCMP_SYS(clock_getres), SCMP_SYS(clock_nanosleep),
	SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn),
	SCMP_SYS(sigaltstack), SCMP_SYS(restart_syscall), SCMP_SYS(exit), SCMP_SYS(exit_group),
	/* For the path of a module that came as a descriptor. */
	SCMP_SYS(readlink), SCMP_SYS(readlinkat),
};
/* clang-format on */

/* Holds if the masked argument is `value`. The kernel reads only the low half of an int. */
struct rule {
	int call;
	unsigned argument;
	uint32_t mask, value;
};

static int add_rule(scmp_filter_ctx filter, uint32_t action, struct rule rule)
{
	return seccomp_rule_add(filter, action, rule.call, 1,
				SCMP_CMP(rule.argument, SCMP_CMP_MASKED_EQ, rule.mask, rule.value));
}

static int allow_needs(scmp_filter_ctx filter, int uring_fd)
{
	const struct rule rules[] = {
		{SCMP_SYS(mmap), 2, PROT_EXEC, 0},
		{SCMP_SYS(mprotect), 2, PROT_EXEC, 0},
		{SCMP_SYS(clone), 0, CLONE_THREAD, CLONE_THREAD},
		{SCMP_SYS(get_robust_list), 0, UINT32_MAX, 0},
		{SCMP_SYS(tgkill), 0, UINT32_MAX, getpid()},
		{SCMP_SYS(pidfd_send_signal), 1, UINT32_MAX, 0},
		{SCMP_SYS(fcntl), 1, UINT32_MAX, F_DUPFD_CLOEXEC},
		{SCMP_SYS(fcntl), 1, UINT32_MAX, F_GET_SEALS},
		{SCMP_SYS(fcntl), 1, UINT32_MAX, F_GETFD},
		/* This is how glibc does fstat. */
		{SCMP_SYS(newfstatat), 3, UINT32_MAX, AT_EMPTY_PATH},
		{SCMP_SYS(io_uring_enter), 0, UINT32_MAX, uring_fd},
	};
	/* No filter can read clone3's flags. Told that there is none, glibc uses clone. */
	int result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);
	for (size_t i = 0; !result && i < RT_COUNT(harmless); i++)
		result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, harmless[i], 0);
	for (size_t i = 0; !result && i < RT_COUNT(rules); i++)
		result = add_rule(filter, SCMP_ACT_ALLOW, rules[i]);
	return result;
}

/* Or a ring with no restrictions, sent by a traced program, could take its number. */
static int pin_uring(scmp_filter_ctx filter, int uring_fd)
{
	return add_rule(filter, SCMP_ACT_ERRNO(EPERM),
			(struct rule){SCMP_SYS(close), 0, UINT32_MAX, uring_fd});
}

static struct rt_error *load(uint32_t otherwise, int (*fill)(scmp_filter_ctx, int), int uring_fd)
{
	scmp_filter_ctx filter = seccomp_init(otherwise);
	if (!filter)
		return rt_error_no_memory();
	int result = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1)
			     ?: fill(filter, uring_fd) ?: seccomp_load(filter);
	seccomp_release(filter);
	return result ? rt_error_system(-result, "cannot install a seccomp filter") : NULL;
}

struct rt_error *rt_confine(int uring_fd)
{
	RT_TRY(load(SCMP_ACT_ALLOW, pin_uring, uring_fd));
	return load(SCMP_ACT_ERRNO(EPERM), allow_needs, uring_fd);
}
