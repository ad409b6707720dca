#include "agent-native/managed/dotnet.h"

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
static enum rt_dotnet runtime_in(const struct link_map *module)
{
	if (rt_exported(module, "DotNetRuntimeDebugHeader"))
		return RT_DOTNET_NATIVE_AOT;
	return rt_exported(module, "DotNetRuntimeInfo") || rt_exported(module, "coreclr_initialize")
		       ? outlook_for_profiler()
		       : RT_DOTNET_ABSENT;
}

void rt_dotnet_look_at(const struct link_map *module)
{
	struct rt_ring_header *header = rt_agent.ring.header;
	enum rt_dotnet found = header->dotnet ? RT_DOTNET_ABSENT : runtime_in(module);
	if (found)
		header->dotnet = found;
}

/* `dotnet` and an application's own host export nothing. They are small, and name their callee. */
bool rt_dotnet_is_host(const struct dl_phdr_info *executable, const struct link_map *module)
{
	enum {
		MOST_HOST_BYTES = 512 << 10
	};
	static const char callee[] = "hostfxr_main";
	for (int i = 0; i < executable->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &executable->dlpi_phdr[i];
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_R &&
		    segment->p_filesz < MOST_HOST_BYTES &&
		    memmem((void *)(executable->dlpi_addr + segment->p_vaddr), segment->p_filesz,
			   callee, sizeof(callee) - 1))
			return true;
	}
	return runtime_in(module) != RT_DOTNET_ABSENT;
}
