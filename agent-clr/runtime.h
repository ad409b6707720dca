/* The runtime that loaded the agent. */
#pragma once

#include <pthread.h>

#include "agent-clr/com.h"

/* Set by rt_runtime_connect(), before any other callback. */
extern struct rt_profiler_info *rt_runtime;
/* The major one. The runtime does not tell it on a thread that is in a probe. */
extern uint16_t rt_runtime_version;

/* False, after a notice to the user, if the runtime is too old. */
bool rt_runtime_connect(struct rt_unknown *info);

/* Adds to the callbacks that the runtime makes. Each costs time, so each is asked for late. */
void rt_runtime_monitor(uint32_t events);

/* Replaces them. False if the runtime refuses. */
bool rt_runtime_monitor_only(uint32_t events);

/* Whether it says when a collection starts. This one leaves concurrent collection on. */
void rt_runtime_monitor_collections(bool is_wanted);

/* It delivers EventPipe events while the sum of the changes is above 0. False if it refuses. */
bool rt_runtime_monitor_sessions(int change);

/* Starts a thread that can run managed code, and to which none of the program's signals go. */
bool rt_runtime_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* The definition that a function was made from; all zeros if there is none. */
struct rt_method_ref rt_runtime_method_of(rt_function_id function);
