#include "agent-native/service_switches.h"

#include <stdlib.h>
#include <sys/prctl.h>

#include "agent-native/gate.h"
#include "agent-native/greeting.h"
#include "agent-native/settings.h"
#include "proto/switches.h"

/* Its descendants inherit the events. Changed in place, as setenv is not safe here. */
static bool claim_task(void)
{
	static const char task[] = RT_SWITCHES_SETTING "=1";
	char *found = strstr(secure_getenv(RT_SETTINGS_VARIABLE) ?: "", task);
	if (found)
		found[sizeof(task) - 2] = '0';
	return found;
}

static int send_events(struct rt_greeting *greeting)
{
	if (RT_SYSCALL(SYS_prctl, PR_GET_SECCOMP) != 0)
		return RT_SWITCHES_FILTERED;
	struct perf_event_attr event = rt_switch_event();
	for (int cpu = 0; cpu < RT_MAX_SWITCH_BUFFERS; cpu++) {
		int fd = (int)RT_SYSCALL(SYS_perf_event_open, &event, 0, cpu, -1,
					 PERF_FLAG_FD_CLOEXEC);
		if (fd < 0)
			return cpu && errno == EINVAL ? 0 : errno;
		bool was_sent = rt_greeting_send(greeting, fd);
		RT_SYSCALL(SYS_close, fd);
		if (!was_sent)
			return ECONNREFUSED;
		greeting->geometry.blocks++;
	}
	return E2BIG;
}

void rt_service_send_switches(void)
{
	if (rt_settings.is_attached || !claim_task())
		return;
	struct rt_greeting greeting = {
		.type = RT_GREETING_SWITCHES,
		.features = rt_settings.cycle_counter ? RT_FEATURE_CYCLE_COUNTER : 0,
		.pid = (uint32_t)RT_SYSCALL(SYS_getpid),
	};
	greeting.error = send_events(&greeting);
	rt_greeting_send(&greeting, -1);
}
