/* Finds the `ringtrace record` or `attach` that a PID stands for, from /proc alone. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/*
 * Connects to the desk of the recorder that is `pid`, or that has its ring. `*fd` stays -1 if none
 * does, and ringtraced may. It is an error if the process is surely not being recorded.
 */
RT_MUST_CHECK struct rt_error *rt_connect_to_recorder(pid_t pid, int *fd);
