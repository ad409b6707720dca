/* Being reachable from a process that has namespaces of its own. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* How our user `uid` appears to the process. */
uid_t rt_uid_within(pid_t pid, uid_t uid);

/*
 * Runs `work` so that the sockets which it makes are in the process's network namespace, where its
 * abstract names are. Call it before any thread starts.
 */
RT_MUST_CHECK struct rt_error *rt_in_network_of(pid_t pid, struct rt_error *(*work)(void *),
						void *context);
