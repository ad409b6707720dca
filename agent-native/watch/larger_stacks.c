/* Probes make a managed method's frame larger, so the runtime's threads get larger stacks. */
#include <dlfcn.h>
#include <pthread.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent-native/gate.h"
#include "agent-native/managed/managed.h"
#include "agent-native/state.h"
#include "agent-native/watch/displaced.h"

enum {
	/* The frame of a small generic method grows over threefold. The rest is a margin. */
	GROWTH = 6,
	MOST_ADDED_BYTES = 512 << 20,
};

/* The runtime's code. Empty unless its stacks are enlarged. */
static _Atomic uintptr_t runtime_start, runtime_end;
/* The program's own limit, while ours stands in for it. */
static struct rlimit own_limit;
static _Atomic bool is_limit_raised;

static size_t enlarged(size_t size)
{
	size_t sum = size + MIN(MIN(size, MOST_ADDED_BYTES) * (GROWTH - 1), MOST_ADDED_BYTES);
	return MAX(size, sum);
}

RT_EXPORT int pthread_attr_setstacksize(pthread_attr_t *attr, size_t stacksize)
{
	uintptr_t caller = (uintptr_t)__builtin_return_address(0);
	bool is_runtimes = caller >= runtime_start && caller < runtime_end;
	return RT_NEXT(pthread_attr_setstacksize)(attr,
						  is_runtimes ? enlarged(stacksize) : stacksize);
}

static void enlarge_default(void)
{
	pthread_attr_t attributes;
	size_t size;
	if (pthread_getattr_default_np(&attributes) != 0)
		return;
	pthread_attr_getstacksize(&attributes, &size);
	RT_NEXT(pthread_attr_setstacksize)(&attributes, enlarged(size));
	pthread_setattr_default_np(&attributes);
	pthread_attr_destroy(&attributes);
}

/* The kernel does the writing, so a stack that cannot grow gives an error and not a signal. */
static bool grow_to_limit(void)
{
	pthread_attr_t attributes;
	void *bottom;
	size_t size;
	if (pthread_getattr_np(pthread_self(), &attributes) != 0)
		return false;
	pthread_attr_getstack(&attributes, &bottom, &size);
	pthread_attr_destroy(&attributes);
	return RT_SYSCALL(SYS_prlimit64, 0, RLIMIT_STACK, NULL, bottom) == 0;
}

/* The limit only holds back growth: a stack that has grown stays so when the limit goes back. */
static void enlarge_first_stack(void)
{
	if (gettid() != getpid() || getrlimit(RLIMIT_STACK, &own_limit) < 0)
		return;
	const struct rlimit raised = {MIN(enlarged(own_limit.rlim_cur), own_limit.rlim_max),
				      own_limit.rlim_max};
	if (raised.rlim_cur == own_limit.rlim_cur || raised.rlim_cur == RLIM_INFINITY ||
	    setrlimit(RLIMIT_STACK, &raised) < 0)
		return;
	is_limit_raised = true;
	if (grow_to_limit())
		rt_agent.first_stack_bytes = raised.rlim_cur;
	else
		rt_managed_restore_stack_limit();
}

void rt_managed_enlarge_stacks(void *runtime_code)
{
	struct dl_find_object runtime;
	struct rlimit space;
	/* Where addresses are rationed, larger stacks could cost the program its threads. */
	if (getrlimit(RLIMIT_AS, &space) < 0 || space.rlim_cur != RLIM_INFINITY ||
	    _dl_find_object(runtime_code, &runtime) != 0)
		return;
	runtime_start = (uintptr_t)runtime.dlfo_map_start;
	runtime_end = (uintptr_t)runtime.dlfo_map_end;
	enlarge_default();
	enlarge_first_stack();
}

void rt_managed_restore_stack_limit(void)
{
	if (atomic_exchange(&is_limit_raised, false))
		setrlimit(RLIMIT_STACK, &own_limit);
}
