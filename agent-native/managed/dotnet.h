/* A runtime that does not load its profiler says nothing, so the native agent watches for that. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* Sets the ring's rt_dotnet if this newly loaded module is a .NET runtime. */
void rt_dotnet_look_at(const struct link_map *module);

/* Whether the executable is there to run .NET, which it may not have loaded yet. */
bool rt_dotnet_is_host(const struct dl_phdr_info *executable, const struct link_map *module);
