#include "collect/launch/environment.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/kernel_file.h"
#include "collect/launch/installed.h"
#include "collect/launch/preload.h"
#include "proto/choice.h"
#include "proto/handshake.h"
#include "proto/preload.h"

#define CLR_AGENT "libringtrace-clr.so"

bool rt_cycle_counter_is_trusted(void)
{
	char source[32];
	rt_read_kernel_file(source, sizeof(source),
			    "/sys/devices/system/clocksource/clocksource0/current_clocksource");
	return strcmp(source, "tsc\n") == 0 || strcmp(source, "arch_sys_counter\n") == 0;
}

RT_PRINTF(2) static struct rt_error *set(struct rt_environment *out, const char *format, ...)
{
	RT_TRY(RT_VECTOR_RESERVE(&out->variables, out->variables.count + 1));
	va_list arguments;
	va_start(arguments, format);
	int length = vasprintf(&out->variables.items[out->variables.count], format, arguments);
	va_end(arguments);
	out->variables.count += length >= 0;
	return length < 0 ? rt_error_no_memory() : NULL;
}

static struct rt_error *prepend(struct rt_environment *out, const char *name, const char *item)
{
	const char *rest = getenv(name) ?: "";
	return set(out, "%s=%s%s%s", name, item, *rest ? ":" : "", rest);
}

static struct rt_error *preload_native_agent(bool is_for_service, struct rt_environment *out)
{
	struct rt_preload preload;
	RT_TRY(rt_preload_find(is_for_service, &preload));
	RT_TRY(prepend(out, "LD_PRELOAD", preload.library));
	return *preload.search ? prepend(out, "LD_LIBRARY_PATH", preload.search) : NULL;
}

/* The runtime has room for one. If the program has its own, the agent reports that. */
static struct rt_error *fill_profiler_slot(struct rt_environment *out)
{
	const char *profiler = getenv("CORECLR_PROFILER");
	if (strtol(getenv("CORECLR_ENABLE_PROFILING") ?: "0", NULL, 16) && profiler && *profiler &&
	    strcasecmp(profiler, RT_PROFILER_CLSID) != 0)
		return NULL;
	char agent[PATH_MAX];
	RT_TRY(rt_find_installed("../../agent-clr", CLR_AGENT, agent));
	RT_TRY(set(out, "CORECLR_ENABLE_PROFILING=1"));
	RT_TRY(set(out, "CORECLR_PROFILER=" RT_PROFILER_CLSID));
	RT_TRY(set(out, "CORECLR_PROFILER_PATH=%s", agent));
	/* It wins over the one above, and may have been left set. */
	return getenv("CORECLR_PROFILER_PATH_64") ? set(out, "CORECLR_PROFILER_PATH_64=%s", agent)
						  : NULL;
}

static bool has_line(const char *choice, enum rt_pattern_kind kind)
{
	return *choice == (char)kind || strstr(choice, (char[]){'\n', (char)kind, 0});
}

struct rt_settings_text rt_agent_settings_text(const struct rt_agent_settings *settings)
{
	const char *choice = settings->choice ?: "";
	bool takes_stacks = has_line(choice, RT_PATTERN_STACK);
	struct rt_settings_text made;
	snprintf(made.text, sizeof(made.text),
		 "ticket=%" PRIu64 ",uid=%" PRIu32 ",ring=%" PRIu64 ",wait=%d,cycles=%d,stacks=%d",
		 settings->ticket, settings->collector_uid, settings->ring_bytes, settings->waits,
		 settings->cycle_counter, takes_stacks);
	char *end = strchr(made.text, '\0');
	if (has_line(choice, RT_PATTERN_MODULE) || has_line(choice, RT_PATTERN_PATCH))
		end = stpcpy(end, ",patches=1");
	if (has_line(choice, RT_PATTERN_ARGS))
		end = stpcpy(end, ",values=1");
	if (settings->vetted_filters)
		end += snprintf(end, made.text + sizeof(made.text) - end, ",vetted=%u",
				settings->vetted_filters);
	if (settings->no_waits)
		end = stpcpy(end, ",no_waits=1");
	else if (!settings->ticket)
		end = stpcpy(end, "," RT_SWITCHES_SETTING "=1");
	if (settings->launcher)
		snprintf(end, made.text + sizeof(made.text) - end,
			 ",launcher=%d,device=%" PRIu64 ",inode=%" PRIu64, settings->launcher,
			 settings->named_device, settings->named_inode);
	return made;
}

struct rt_error *rt_environment_make(const struct rt_agent_settings *settings,
				     struct rt_environment *out)
{
	RT_TRY(preload_native_agent(!settings->ticket, out));
	if (RT_HAS_CLR_AGENT)
		RT_TRY(fill_profiler_slot(out));
	if (*settings->choice || getenv(RT_CHOICE_VARIABLE))
		RT_TRY(set(out, RT_CHOICE_VARIABLE "=%s", settings->choice));
	RT_TRY(prepend(out, "ASAN_OPTIONS", RT_ASAN_OPTION));
	RT_TRY(set(out, RT_SOCKET_VARIABLE "=%s", settings->socket_name));
	return set(out, RT_SETTINGS_VARIABLE "=%s", rt_agent_settings_text(settings).text);
}

void rt_environment_free(struct rt_environment *environment)
{
	RT_VECTOR_EACH (variable, &environment->variables)
		free(*variable);
	rt_vector_free(&environment->variables);
}
