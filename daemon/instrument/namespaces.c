#include "instrument/namespaces.h"

#include <errno.h>
#include <sched.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "instrument/procfs.h"

enum {
	UNMAPPED_UID = 65534,
	STACK_BYTES = 256 << 10
};

uid_t rt_uid_within(pid_t pid, uid_t uid)
{
	if (rt_proc_shares_namespace(pid, "user"))
		return uid;
	RT_CLEANUP(rt_free) char *map = NULL;
	rt_error_free(rt_proc_read(pid, "uid_map", &map, NULL));
	for (char *rest = map; rest;) {
		uint64_t inside = strtoull(rest, &rest, 10), outside = strtoull(rest, &rest, 10);
		uint64_t count = strtoull(rest, &rest, 10);
		if (!count)
			break;
		if (uid - outside < count)
			return (uid_t)(inside + uid - outside);
	}
	return UNMAPPED_UID;
}

struct visit {
	int pidfd;
	struct rt_error *(*work)(void *);
	void *context;
	struct rt_error *result;
};

static int pay_visit(void *argument)
{
	struct visit *visit = argument;
	/* Without root, the right to enter comes with the user namespace that owns it. */
	if (setns(visit->pidfd, CLONE_NEWNET) < 0 &&
	    setns(visit->pidfd, CLONE_NEWUSER | CLONE_NEWNET) < 0)
		visit->result = rt_error_advise(
			rt_error_system(errno, "cannot enter its network namespace"),
			"run ringtrace as root");
	else
		visit->result = visit->work(visit->context);
	return 0;
}

/* There is no way back out of a user namespace, so a child goes, with our memory and descriptors.
 */
struct rt_error *rt_in_network_of(pid_t pid, struct rt_error *(*work)(void *), void *context)
{
	RT_CLEANUP(rt_close_fd) int pidfd = pidfd_open(pid, 0);
	if (pidfd < 0 || rt_proc_shares_namespace(pid, "net"))
		return work(context);
	RT_CLEANUP(rt_free) char *stack = malloc(STACK_BYTES);
	if (!stack)
		return rt_error_no_memory();
	struct visit visit = {.pidfd = pidfd, .work = work, .context = context};
	pid_t child =
		clone(pay_visit, stack + STACK_BYTES, CLONE_VM | CLONE_VFORK | CLONE_FILES, &visit);
	if (child < 0)
		return rt_error_system(errno, "cannot enter its network namespace");
	waitpid(child, NULL, __WALL);
	return visit.result;
}
