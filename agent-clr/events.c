#include "agent-clr/events.h"

#include <stddef.h>

#include "agent-clr/runtime.h"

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

bool rt_events_start(uint64_t keywords, uint32_t level, uint64_t *session)
{
	const struct rt_event_provider provider = {
		.name = u"Microsoft-Windows-DotNETRuntime",
		.keywords = keywords,
		.level = level,
	};
	*session = rt_runtime_monitor_sessions(1)
			   ? switch_session_apart((struct switching){&provider, 0})
			   : 0;
	if (!*session)
		rt_runtime_monitor_sessions(-1);
	return *session;
}

void rt_events_stop(uint64_t *session)
{
	if (!*session)
		return;
	switch_session_apart((struct switching){NULL, *session});
	*session = 0;
	rt_runtime_monitor_sessions(-1);
}
