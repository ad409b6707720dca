/*
 * Attaching to the .NET runtime in a process, with no ptrace. The runtime loads the CLR agent when
 * it is asked through its diagnostics socket. The agent then stays, and takes orders itself.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "collect/chooser.h"

struct rt_dotnet_offer {
	bool has_runtime;
	/* 0 if it is not known, as in a self-contained program. */
	int major_version;
	/* Why its methods cannot be traced, and the way out; or NULL. A static string. */
	const char *obstacle;
};

/* Only reads /proc and looks for a file. A process that cannot be read has no runtime. */
struct rt_dotnet_offer rt_dotnet_probe(pid_t pid);

/*
 * Shows `chooser` the assemblies and methods that its patterns could match, so that a mistake can
 * be refused before any method is changed. It loads the agent.
 */
RT_MUST_CHECK struct rt_error *rt_dotnet_survey(pid_t pid, struct rt_chooser *chooser);

/*
 * Starts a recording as rt_agent_attach() does, native hooks included; or with a NULL `socket_name`
 * and `settings` joins the one that has been started. Returns once every new call of a chosen
 * method is recorded. When the recording ends, in whatever way, the agent puts everything back.
 */
RT_MUST_CHECK struct rt_error *rt_dotnet_attach(pid_t pid, const char *socket_name,
						const char *settings, const char *choice);

/* After the recording has ended: waits until the agent has done so, or the process is gone. */
void rt_dotnet_await_detach(pid_t pid);
