#include "agent-native/dotnet.h"

#include <stdlib.h>
#include <strings.h>

#include "agent-native/dynamic_symbols.h"
#include "agent-native/state.h"
#include "proto/handshake.h"

static bool diagnostics_are_off(void)
{
	static const char *const switches[] = {
		"DOTNET_EnableDiagnostics",
		"DOTNET_EnableDiagnostics_Profiler",
		"COMPlus_EnableDiagnostics",
		"COMPlus_EnableDiagnostics_Profiler",
	};
	for (size_t i = 0; i < sizeof(switches) / sizeof(switches[0]); i++) {
		const char *value = getenv(switches[i]);
		if (value && *value && !value[strspn(value, "0")])
			return true;
	}
	return false;
}

static enum rt_dotnet outlook_for_profiler(void)
{
	const char *profiler = getenv("CORECLR_PROFILER");
	if (profiler && strcasecmp(profiler, RT_PROFILER_CLSID) != 0)
		return RT_DOTNET_OTHER_PROFILER;
	return diagnostics_are_off() ? RT_DOTNET_DIAGNOSTICS_OFF : RT_DOTNET_LOADED;
}

/* By what each exports for debuggers. A single-file program has the runtime linked in. */
void rt_dotnet_look_at(const struct link_map *module)
{
	struct rt_ring_header *header = rt_agent.ring.header;
	if (header->dotnet != RT_DOTNET_ABSENT)
		return;
	if (rt_exported(module, "DotNetRuntimeDebugHeader"))
		header->dotnet = RT_DOTNET_NATIVE_AOT;
	else if (rt_exported(module, "DotNetRuntimeInfo") ||
		 rt_exported(module, "coreclr_initialize"))
		header->dotnet = outlook_for_profiler();
}
