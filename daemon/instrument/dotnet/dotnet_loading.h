/* Has the runtime load the CLR agent, by its Diagnostics IPC protocol. */
#pragma once

#include "instrument/dotnet/dotnet_process.h"

bool rt_dotnet_has_diagnostics(const struct rt_dotnet_process *process);

/* It also succeeds if the runtime already has a profiler, whoever's that is. */
RT_MUST_CHECK struct rt_error *rt_dotnet_load_agent(const struct rt_dotnet_process *process,
						    const struct rt_recorder *recorder);
