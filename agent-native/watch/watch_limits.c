/* Or the headers would give the plain names below the symbols of the 64-bit ones. */
#undef _FILE_OFFSET_BITS

#include "agent-native/watch/watch_limits.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent-native/gate.h"
#include "agent-native/process.h"
#include "agent-native/remarks.h"
#include "agent-native/section.h"
#include "agent-native/state.h"
#include "agent-native/watch/displaced.h"

/* As the program last set it, and as the kernel has it. They are equal until it does. */
static struct rlimit64 asked, granted;

static rlim64_t with_ring(rlim64_t limit, rlim64_t most)
{
	struct rt_ring ring = {.geometry = rt_agent.ring.geometry};
	rlim64_t sum;
	if (__builtin_add_overflow(limit, rt_ring_lay_out(&ring, NULL), &sum))
		return limit;
	return MAX(limit, MIN(sum, most));
}

static bool same_limit(const struct rlimit64 *a, const struct rlimit64 *b)
{
	return a->rlim_cur == b->rlim_cur && a->rlim_max == b->rlim_max;
}

/* A child needs one even to say that it cannot be traced, so its parent says it beforehand. */
static void check_descriptors(void)
{
	if (rt_phase() != RT_RECORDING || rt_local.activity != RT_IN_PROGRAM)
		return;
	struct rt_section section;
	rt_section_enter(&section);
	long fd = RT_SYSCALL(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (fd >= 0) {
		RT_SYSCALL(SYS_close, fd);
	} else if (errno == EMFILE) {
		rt_process_lock();
		rt_remark(RT_REMARK_NOTICE,
			  "the program has left itself no descriptors, so processes that it starts "
			  "are not traced",
			  NULL);
		rt_process_unlock();
	}
	rt_section_leave(&section);
}

static int pass_on(pid_t pid, enum __rlimit_resource resource, const struct rlimit64 *wanted,
		   struct rlimit64 *old)
{
	int result = RT_NEXT(prlimit64)(pid, resource, wanted, old);
	if (result == 0 && wanted && resource == RLIMIT_NOFILE)
		check_descriptors();
	return result;
}

RT_EXPORT int prlimit64(pid_t pid, enum __rlimit_resource resource, const struct rlimit64 *wanted,
			struct rlimit64 *old)
{
	struct rlimit64 now;
	if (resource != RLIMIT_AS || !rt_agent.ring.header ||
	    (pid && pid != RT_SYSCALL(SYS_getpid)) ||
	    RT_NEXT(prlimit64)(0, RLIMIT_AS, NULL, &now) < 0)
		return pass_on(pid, resource, wanted, old);

	struct rlimit64 seen = same_limit(&now, &granted) ? asked : now;
	if (wanted) {
		struct rlimit64 raised = *wanted;
		if (wanted->rlim_cur <= wanted->rlim_max) {
			raised.rlim_max = with_ring(wanted->rlim_max, now.rlim_max);
			raised.rlim_cur = with_ring(wanted->rlim_cur, raised.rlim_max);
		}
		if (RT_NEXT(prlimit64)(0, RLIMIT_AS, &raised, NULL) < 0)
			return -1;
		asked = *wanted;
		granted = raised;
	}
	if (old)
		*old = seen;
	return 0;
}

void rt_limits_set_aside_ring(bool sets_aside)
{
	struct rlimit64 now;
	if (same_limit(&asked, &granted) || RT_SYSCALL(SYS_prlimit64, 0, RLIMIT_AS, NULL, &now) < 0)
		return;
	/* The hard limit could not be raised again if the exec failed. */
	const struct rlimit64 without = {asked.rlim_cur, granted.rlim_max};
	if (same_limit(&now, sets_aside ? &without : &granted))
		RT_SYSCALL(SYS_prlimit64, 0, RLIMIT_AS, sets_aside ? &granted : &without, NULL);
}

/* The two structs are the same on a 64-bit machine. */
RT_EXPORT int prlimit(pid_t pid, enum __rlimit_resource resource, const struct rlimit *wanted,
		      struct rlimit *old)
{
	return prlimit64(pid, resource, (const struct rlimit64 *)wanted, (struct rlimit64 *)old);
}

RT_EXPORT int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *wanted)
{
	return prlimit64(0, resource, wanted, NULL);
}

RT_EXPORT int setrlimit(__rlimit_resource_t resource, const struct rlimit *wanted)
{
	return prlimit(0, resource, wanted, NULL);
}

RT_EXPORT int getrlimit64(__rlimit_resource_t resource, struct rlimit64 *old)
{
	return prlimit64(0, resource, NULL, old);
}

RT_EXPORT int getrlimit(__rlimit_resource_t resource, struct rlimit *old)
{
	return prlimit(0, resource, NULL, old);
}
