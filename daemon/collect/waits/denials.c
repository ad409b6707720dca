#include "collect/waits/denials.h"

#include <stdio.h>
#include <string.h>

#include "base/vector.h"
#include "proto/switches.h"

static const struct {
	int denial;
	const char *text;
} known[] = {
	{0, ""},
	{EACCES, "the kernel denied perf events; set kernel.perf_event_paranoid to 2 or less, or "
		 "give ringtrace CAP_PERFMON"},
	{EPERM, "the kernel denied perf events; allow perf_event_open in the seccomp filter (in "
		"Docker: --cap-add PERFMON), and set kernel.perf_event_paranoid to 2 or less"},
	{ENOSYS, "there is no perf_event_open here; it needs CONFIG_PERF_EVENTS, a seccomp filter "
		 "that allows it, and kernel.perf_event_paranoid at 2 or less"},
	{RT_SWITCHES_NO_MEMORY, "no more memory may be locked for perf events; raise "
				"kernel.perf_event_mlock_kb or ulimit -l"},
	{RT_SWITCHES_FILTERED, "the service has a seccomp filter (SystemCallFilter=), which might "
			       "kill it for perf_event_open; use 'ringtrace attach'"},
	{RT_SWITCHES_SHIFTED_CLOCK, "its clock is not the kernel's; record outside the time "
				    "namespace, and with one --clock"},
	{RT_SWITCHES_NOT_WANTED, "it was recorded with --no-waits"},
	{RT_SWITCHES_OTHER_NAMESPACE,
	 "it is in another PID namespace than the collector; run ringtrace in that one"},
	{RT_SWITCHES_NOT_SENT, "its service did not send them; see that 'ringtrace env' is current "
			       "and has no --no-waits, and restart it"},
};

struct rt_denial_text rt_explain_denial(int denial)
{
	struct rt_denial_text why;
	snprintf(why.text, sizeof(why.text), "perf events could not be opened: %s",
		 strerrordesc_np(denial) ?: "unknown error");
	for (size_t i = 0; i < RT_COUNT(known); i++) {
		if (known[i].denial == denial)
			snprintf(why.text, sizeof(why.text), "%s", known[i].text);
	}
	return why;
}
