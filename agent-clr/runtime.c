#include "agent-clr/runtime.h"

#include <signal.h>

#include "agent-native/managed/managed.h"

enum {
	OLDEST_MAJOR_VERSION = 8,
	HIGH_BASIC_GC = 0x10,
	HIGH_MONITOR_EVENT_PIPE = 0x80,
};

struct rt_profiler_info *rt_runtime;
uint16_t rt_runtime_version;

static pthread_mutex_t monitor_lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t monitored, monitored_high;

bool rt_runtime_connect(struct rt_unknown *info)
{
	static const struct rt_guid info12 = {
		0x27b24ccd, 0x1cb1, 0x47c5, {0x96, 0xee, 0x98, 0x19, 0x0d, 0xc3, 0x09, 0x59}};
	if (RT_CALL(info, QueryInterface, &info12, &rt_runtime) == RT_S_OK)
		RT_CALL(rt_runtime, GetRuntimeInformation, NULL, NULL, &rt_runtime_version, NULL,
			NULL, NULL, 0, NULL, NULL);
	if (rt_runtime_version >= OLDEST_MAJOR_VERSION)
		return true;
	rt_runtime = NULL;
	rt_managed_remark(RT_REMARK_NOTICE,
			  "this .NET runtime is too old, so its methods were not traced; "
			  "run the program on .NET 8 or later",
			  NULL);
	return false;
}

void rt_runtime_monitor(uint32_t events)
{
	pthread_mutex_lock(&monitor_lock);
	if (events & ~monitored) {
		monitored |= events;
		RT_CALL(rt_runtime, SetEventMask2, monitored, monitored_high);
	}
	pthread_mutex_unlock(&monitor_lock);
}

bool rt_runtime_monitor_only(uint32_t events)
{
	pthread_mutex_lock(&monitor_lock);
	bool is_set = RT_CALL(rt_runtime, SetEventMask2, events, monitored_high) >= 0;
	if (is_set)
		monitored = events;
	pthread_mutex_unlock(&monitor_lock);
	return is_set;
}

/* Under the lock. */
static bool set_high(uint32_t event, bool is_wanted)
{
	monitored_high = is_wanted ? monitored_high | event : monitored_high & ~event;
	return RT_CALL(rt_runtime, SetEventMask2, monitored, monitored_high) >= 0;
}

void rt_runtime_monitor_collections(bool is_wanted)
{
	pthread_mutex_lock(&monitor_lock);
	if (is_wanted || monitored_high & HIGH_BASIC_GC)
		set_high(HIGH_BASIC_GC, is_wanted);
	pthread_mutex_unlock(&monitor_lock);
}

bool rt_runtime_monitor_sessions(int change)
{
	static int sessions;
	pthread_mutex_lock(&monitor_lock);
	sessions += change;
	bool is_set = set_high(HIGH_MONITOR_EVENT_PIPE, sessions);
	pthread_mutex_unlock(&monitor_lock);
	return is_set;
}

bool rt_runtime_start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
	/* The runtime makes exceptions of faults, and stops a thread with the last of these. */
	const int needed[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGRTMIN};
	sigset_t blocked, old;
	sigfillset(&blocked);
	for (size_t i = 0; i < sizeof(needed) / sizeof(*needed); i++)
		sigdelset(&blocked, needed[i]);
	pthread_sigmask(SIG_SETMASK, &blocked, &old);
	int failure = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return !failure;
}

struct rt_method_ref rt_runtime_method_of(rt_function_id function)
{
	struct rt_method_ref method;
	if (RT_CALL(rt_runtime, GetFunctionInfo, function, NULL, &method.module, &method.token) < 0)
		return (struct rt_method_ref){0};
	return method;
}
