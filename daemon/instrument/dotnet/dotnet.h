/*
 * Attaching to the .NET runtime in a process, with no ptrace. The runtime loads the CLR agent when
 * it is asked through its diagnostics socket. The agent then stays, and takes orders itself.
 *
 * While it waits for an answer it keeps the `recorder` going: the runtime may load a library
 * meanwhile, and then waits to be told how to patch it.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "collect/launch/recorded_run.h"

/* Why its methods cannot be traced, and the way out; or NULL. It disturbs nothing. */
const char *rt_dotnet_obstacle(pid_t pid);

typedef struct rt_error *rt_dotnet_name_visitor(void *context, bool is_module, const char *name);

/*
 * Visits the assemblies and methods that the patterns in `choice` could match, so that a mistake
 * can be refused before any method is changed. It loads the agent.
 */
RT_MUST_CHECK struct rt_error *rt_dotnet_survey(pid_t pid, const char *choice,
						rt_dotnet_name_visitor *visit, void *context);

/*
 * Has the process hand a ring to the collector, and bind its native hooks. However the recording
 * ends, the agent then puts everything back by itself.
 */
RT_MUST_CHECK struct rt_error *rt_dotnet_start(pid_t pid, struct rt_agent_settings settings,
					       const struct rt_recorder *recorder);

/* Once the collector has the ring. Returns when every new call of a chosen method is recorded. */
RT_MUST_CHECK struct rt_error *rt_dotnet_instrument(pid_t pid, const char *choice,
						    const struct rt_recorder *recorder);

/* After the recording has ended: waits until the agent has done so, or the process is gone. */
void rt_dotnet_await_detach(pid_t pid);

/* Loads the agent. The caller closes *connection. */
RT_MUST_CHECK struct rt_error *rt_dotnet_reach(pid_t pid, int *connection);

/* The connection's one order, which needs no texts. */
RT_MUST_CHECK struct rt_error *rt_dotnet_order(int connection, uint32_t order);
