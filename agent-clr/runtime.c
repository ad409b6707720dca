#include "agent-clr/runtime.h"

#include <signal.h>

#include "agent-native/managed.h"

enum {
	OLDEST_MAJOR_VERSION = 8,
	OPEN_TO_READ = 0,
	OPEN_TO_WRITE = 1,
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

static bool count_session(int change)
{
	static int sessions;
	pthread_mutex_lock(&monitor_lock);
	sessions += change;
	bool is_set = set_high(HIGH_MONITOR_EVENT_PIPE, sessions);
	pthread_mutex_unlock(&monitor_lock);
	return is_set;
}

struct switching {
	/* NULL to stop the session. */
	const struct rt_event_provider *provider;
	uint64_t session;
};

static void *switch_session(void *argument)
{
	struct switching *switching = argument;
	if (!switching->provider)
		RT_CALL(rt_runtime, EventPipeStopSession, switching->session);
	else if (RT_CALL(rt_runtime, EventPipeStartSession, 1, switching->provider, false,
			 &switching->session) < 0)
		switching->session = 0;
	return NULL;
}

/* It may run managed code, after which the runtime refuses most calls from that thread. */
static uint64_t switch_session_apart(struct switching switching)
{
	pthread_t thread;
	if (rt_runtime_start_thread(&thread, switch_session, &switching))
		pthread_join(thread, NULL);
	return switching.session;
}

bool rt_runtime_start_events(uint64_t keywords, uint32_t level, uint64_t *session)
{
	const struct rt_event_provider provider = {
		.name = u"Microsoft-Windows-DotNETRuntime",
		.keywords = keywords,
		.level = level,
	};
	*session = count_session(1) ? switch_session_apart((struct switching){&provider, 0}) : 0;
	if (!*session)
		count_session(-1);
	return *session;
}

void rt_runtime_stop_events(uint64_t *session)
{
	if (!*session)
		return;
	switch_session_apart((struct switching){NULL, *session});
	*session = 0;
	count_session(-1);
}

bool rt_runtime_start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all, old;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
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

struct opening {
	rt_module_id module;
	enum rt_metadata_view view;
	rt_hresult result;
	void *opened;
};

static void *open_metadata(void *argument)
{
	/* clang-format off */
	static const struct {
		uint32_t flags;
		struct rt_guid iid;
	} views[] = {
		[RT_VIEW_IMPORT] = {OPEN_TO_READ,
			{0xfce5efa0, 0x8bba, 0x4f8e, {0xa0, 0x36, 0x8f, 0x20, 0x22, 0xb0, 0x84, 0x66}}},
		[RT_VIEW_EMIT] = {OPEN_TO_WRITE,
			{0xba3fee4c, 0xecb9, 0x4e41, {0x83, 0xb7, 0x18, 0x3f, 0xa4, 0x1c, 0xd8, 0x59}}},
		[RT_VIEW_ASSEMBLY_IMPORT] = {OPEN_TO_READ,
			{0xee62470b, 0xe94b, 0x424e, {0x9b, 0x7c, 0x2f, 0x00, 0xc9, 0x24, 0x9f, 0x93}}},
		[RT_VIEW_ASSEMBLY_EMIT] = {OPEN_TO_WRITE,
			{0x211ef15b, 0x5317, 0x4438, {0xb1, 0x96, 0xde, 0xc8, 0x7b, 0x88, 0x76, 0x93}}},
	};
	/* clang-format on */
	struct opening *opening = argument;
	opening->result =
		RT_CALL(rt_runtime, GetModuleMetaData, opening->module, views[opening->view].flags,
			&views[opening->view].iid, &opening->opened);
	return NULL;
}

void *rt_runtime_open_metadata(rt_module_id module, enum rt_metadata_view view)
{
	struct opening opening = {.module = module, .view = view};
	open_metadata(&opening);
	/* Outside a callback, the runtime opens metadata only for a thread that it does not know.
	 */
	pthread_t thread;
	if (opening.result == RT_E_UNSUPPORTED_CALL_SEQUENCE &&
	    rt_runtime_start_thread(&thread, open_metadata, &opening))
		pthread_join(thread, NULL);
	return opening.result == RT_S_OK ? opening.opened : NULL;
}
