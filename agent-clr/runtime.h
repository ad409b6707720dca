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

/* Has it deliver some of its own events, on the threads that cause them. False if it refuses. */
bool rt_runtime_start_events(uint64_t keywords, uint32_t level, uint64_t *session);

/* Waits for the callbacks that are under way. Does nothing for the session 0, and makes it that. */
void rt_runtime_stop_events(uint64_t *session);

/* Starts a thread to which none of the program's signals go. */
bool rt_runtime_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* The definition that a function was made from; all zeros if there is none. */
struct rt_method_ref rt_runtime_method_of(rt_function_id function);

enum rt_metadata_view {
	RT_VIEW_IMPORT,
	RT_VIEW_EMIT,
	RT_VIEW_ASSEMBLY_IMPORT,
	RT_VIEW_ASSEMBLY_EMIT,
};

/*
 * The struct of com.h that the view is named after, to be given to rt_release(), or NULL. The
 * runtime is slower to read a module's metadata once it has been opened. It may wait.
 */
void *rt_runtime_open_metadata(rt_module_id module, enum rt_metadata_view view);
