/* Tells the application's own assemblies from those of .NET itself. */
#pragma once

#include "agent-clr/assemblies.h"

/* Numbered as Origin in trace.proto. */
enum rt_origin {
	RT_ORIGIN_APPLICATION,
	RT_ORIGIN_FRAMEWORK,
	/* Whatever a tool of the SDK loads beside the framework: tasks and analyzers too. */
	RT_ORIGIN_SDK,
};

/* Call it for each assembly as it loads: the first ones show what kind of process this is. */
enum rt_origin rt_origin_of(const struct rt_assembly *assembly);

/* Whether the process is a tool of the SDK, in which no assembly is the application's. */
bool rt_origin_process_is_sdk(void);
